import { Pencil } from 'lucide-react';
import type { CardDetailFragment } from '../api/generated';
import { compact, dollars } from '../text/format';
import { Markdown } from '../text/Markdown';
import { openDialog } from '../ui/Dialog';
import { FormDialog } from '../ui/Form';
import { ContractFields, contractOf, termsOf, typedTerms } from './ContractFields';
import { useSafeUpdate } from './useSafeUpdate';

interface Props {
  card: CardDetailFragment;
}

export function Contract({ card }: Props) {
  const { objective, returns, scope, verification } = card.contract;
  const terms = Object.entries({
    Objective: objective ? [objective] : [],
    Returns: returns,
    Scope: scope,
    Verification: verification ? [verification] : [],
  }).filter(([, items]) => items.length > 0);
  return (
    <section aria-label="Contract">
      <div className="section-head">
        <h3>Contract and budget</h3>
        {card.verbs.includes('update') && (
          <button
            className="icon-button"
            aria-label="Edit the contract"
            onClick={() => openDialog(<ContractDialog card={card} />)}
          >
            <Pencil />
          </button>
        )}
      </div>
      {terms.length > 0 && (
        <dl className="terms">
          {terms.map(([name, items]) => (
            <div key={name}>
              <dt>{name}</dt>
              <dd>
                {items.map((item, index) => (
                  <Markdown key={index} text={item} />
                ))}
              </dd>
            </div>
          ))}
        </dl>
      )}
      <Spend card={card} />
    </section>
  );
}

function Spend({ card: { spent, spentTotal, contract } }: Props) {
  const { budget } = contract;
  if (!budget && spent.wakes === 0 && spentTotal.knownCostUsd === null) return null;
  const measures: { name: string; used: number; limit?: number | null; format?: typeof dollars }[] = [
    { name: 'Tokens', used: spent.tokens, limit: budget?.tokens },
    { name: 'Turns', used: spent.turns, limit: budget?.turns },
    { name: 'Minutes', used: spent.minutes, limit: budget?.minutes },
    { name: 'Runs', used: spent.wakes, limit: budget?.wakes },
    ...(budget?.usd ? [{ name: 'Dollars', used: spent.costUsd, limit: budget.usd, format: dollars }] : []),
  ];
  return (
    <dl className="spend">
      {measures.map(({ name, used, limit, format = compact }) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>
            {format(used)}
            {limit && <span className="muted"> / {format(limit)}</span>}
            {limit && (
              <span className="meter" data-spent={used >= limit}>
                <i style={{ width: `${Math.min(100, (100 * used) / limit)}%` }} />
              </span>
            )}
          </dd>
        </div>
      ))}
      <div>
        <dt>Cost</dt>
        <dd>{spentTotal.knownCostUsd === null ? 'Unknown' : dollars(spentTotal.knownCostUsd)}</dd>
      </div>
    </dl>
  );
}

function ContractDialog({ card }: Props) {
  const { save } = useSafeUpdate(card, termsOf, (terms) => ({ contract: contractOf(terms) }));
  return (
    <FormDialog title="Contract and budget" action="Save" wide onSubmit={(values) => save(typedTerms(values))}>
      <ContractFields contract={card.contract} />
    </FormDialog>
  );
}
