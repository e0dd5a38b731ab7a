import { buildSchema, parse, validate } from 'graphql';
import { expect, test } from 'vitest';
import schema from '../../../schema.graphqls?raw';
import examples from './examples.gql?raw';

test('the example operations are valid against the schema', () => {
  expect(validate(buildSchema(schema), parse(examples))).toEqual([]);
});
