import type { CardDetailFragment, ContractInput } from '../api/generated';
import { Input, TextArea } from '../ui/fields';
import type { Values } from '../ui/values';

export function ContractFields({ contract }: { contract?: CardDetailFragment['contract'] }) {
  const budget = contract?.budget;
  const limit = { type: 'number', min: 1, placeholder: 'No limit' };
  return (
    <>
      <TextArea
        label="Objective"
        name="objective"
        placeholder="What must be true at the end"
        defaultValue={contract?.objective ?? ''}
      />
      <div className="fields">
        <TextArea
          label="Returns"
          name="returns"
          placeholder="What to hand back, one a line"
          defaultValue={contract?.returns.join('\n')}
        />
        <TextArea
          label="Scope"
          name="scope"
          placeholder="What it may touch, one a line"
          defaultValue={contract?.scope.join('\n')}
        />
      </div>
      <TextArea
        label="Verification"
        name="verification"
        placeholder="How to check the result"
        defaultValue={contract?.verification ?? ''}
      />
      <div className="fields">
        <Input label="Tokens" name="tokens" {...limit} defaultValue={budget?.tokens ?? ''} />
        <Input label="Turns" name="turns" {...limit} defaultValue={budget?.turns ?? ''} />
        <Input label="Minutes" name="minutes" {...limit} defaultValue={budget?.minutes ?? ''} />
        <Input label="Runs" name="wakes" {...limit} placeholder="Default" defaultValue={budget?.wakes ?? ''} />
        <Input label="Dollars" name="usd" {...limit} min={0.01} step={0.01} defaultValue={budget?.usd ?? ''} />
      </div>
    </>
  );
}

export const termsOf = ({ contract: { objective, returns, scope, verification, budget } }: CardDetailFragment) => ({
  objective,
  returns,
  scope,
  verification,
  tokens: budget?.tokens ?? null,
  turns: budget?.turns ?? null,
  minutes: budget?.minutes ?? null,
  wakes: budget?.wakes ?? null,
  usd: budget?.usd ?? null,
});

type Terms = ReturnType<typeof termsOf>;

export const typedTerms = (values: Values): Terms => ({
  objective: values.optional('objective'),
  returns: values.list('returns', '\n'),
  scope: values.list('scope', '\n'),
  verification: values.optional('verification'),
  tokens: values.number('tokens'),
  turns: values.number('turns'),
  minutes: values.number('minutes'),
  wakes: values.number('wakes'),
  usd: values.number('usd'),
});

export const contractOf = ({ objective, returns, scope, verification, ...budget }: Terms): ContractInput => ({
  objective,
  returns,
  scope,
  verification,
  budget: Object.values(budget).some((limit) => limit !== null) ? budget : null,
});
