// Writes src/api/generated.ts: a typed document for each operation in src/**/*.graphql,
// checked against schema.graphqls. It is not committed, so it cannot go stale.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { codegen } from '@graphql-codegen/core';
import * as documents from '@graphql-codegen/typed-document-node';
import * as operations from '@graphql-codegen/typescript-operations';
import { buildASTSchema, Kind, parse } from 'graphql';

const src = join(import.meta.dirname, '../src');
const filename = join(src, 'api/generated.ts');
const read = (file: string) => parse(readFileSync(file, 'utf8'));
const schema = read(join(src, '../../schema.graphqls'));

const output = await codegen({
  filename,
  schema,
  schemaAst: buildASTSchema(schema),
  documents: readdirSync(src, { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.graphql'))
    .sort()
    .map((name) => ({ location: name, document: read(join(src, name)) })),
  pluginMap: { operations, documents },
  plugins: [{ operations: {} }, { documents: {} }],
  config: {
    documentMode: 'string',
    useTypeImports: true,
    strictScalars: true,
    scalars: { ID: 'string', Time: 'string', Int64: 'number', JSON: 'unknown' },
  },
});
const keyed = schema.definitions.flatMap((type) =>
  type.kind === Kind.INPUT_OBJECT_TYPE_DEFINITION && type.fields?.some(({ name }) => name.value === 'idempotencyKey')
    ? type.name.value
    : [],
);
writeFileSync(filename, `${output}\nexport const keyedInputs = new Set(${JSON.stringify(keyed)});\n`);
