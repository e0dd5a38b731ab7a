import type { CardDetailFragment, ContractInput } from '../api/generated';
import { Input, TextArea } from '../ui/fields';
import type { Start, Values } from '../ui/values';

const limit = { type: 'number', min: 1, placeholder: 'No limit' };

export const DollarsField = (text: { label: string; hint?: string }) => (
  <Input name="usd" {...text} {...limit} min={0.01} step={0.01} />
);

/** A form that has a `DollarsField` of its own asks for none here. */
export function ContractFields({ withoutDollars }: { withoutDollars?: boolean }) {
  return (
    <>
      <TextArea label="Objective" name="objective" placeholder="What must be true at the end" />
      <div className="fields">
        <TextArea label="Returns" name="returns" placeholder="What to hand back, one a line" />
        <TextArea label="Scope" name="scope" placeholder="What it may touch, one a line" />
      </div>
      <TextArea label="Verification" name="verification" placeholder="How to check the result" />
      <div className="fields">
        <Input label="Tokens" name="tokens" {...limit} />
        <Input label="Turns" name="turns" {...limit} />
        <Input label="Minutes" name="minutes" {...limit} />
        <Input label="Runs" name="wakes" {...limit} placeholder="Default" />
        {!withoutDollars && <DollarsField label="Dollars" />}
      </div>
    </>
  );
}

export const termsOf = ({
  contract: { objective, returns, scope, verification, budget },
}: CardDetailFragment): Start => ({
  objective,
  returns: returns.join('\n'),
  scope: scope.join('\n'),
  verification,
  ...budget,
});

export function contractOf(values: Values): ContractInput {
  const budget = Object.fromEntries(
    ['tokens', 'turns', 'minutes', 'wakes', 'usd'].map((name) => [name, values.number(name)]),
  );
  return {
    objective: values.optional('objective'),
    returns: values.list('returns', '\n'),
    scope: values.list('scope', '\n'),
    verification: values.optional('verification'),
    budget: Object.values(budget).some((limit) => limit !== null) ? budget : null,
  };
}
