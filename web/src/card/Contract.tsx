import { Pencil } from 'lucide-react';
import type { CardDetailFragment } from '../api/generated';
import { compact, dollars } from '../text/format';
import { Markdown } from '../text/Markdown';
import { Cost } from '../ui/Cost';
import { openDialog } from '../ui/Dialog';
import { FormDialog } from '../ui/Form';
import { ContractFields, contractOf, termsOf } from './ContractFields';
import { editOfCard } from './editOfCard';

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
  if (!budget && spent.wakes === 0 && spentTotal.cost.usd === null) return null;
  const measures = [
    { name: 'Tokens', used: spent.tokens, limit: budget?.tokens },
    { name: 'Turns', used: spent.turns, limit: budget?.turns },
    { name: 'Minutes', used: spent.minutes, limit: budget?.minutes },
    { name: 'Runs', used: spent.wakes, limit: budget?.wakes },
  ];
  return (
    <dl className="spend">
      {measures.map(({ name, used, limit }) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>
            {compact(used)}
            {limit && <Limit used={used} limit={limit} format={compact} />}
          </dd>
        </div>
      ))}
      {budget?.usd && (
        <div>
          <dt>Dollars</dt>
          <dd>
            <Cost of={spent.cost} />
            <Limit used={spent.cost.usd ?? 0} limit={budget.usd} format={dollars} />
          </dd>
        </div>
      )}
      <div>
        <dt>Cost</dt>
        <dd>
          <Cost of={spentTotal.cost} />
        </dd>
      </div>
    </dl>
  );
}

function Limit({ used, limit, format }: { used: number; limit: number; format: (value: number) => string }) {
  return (
    <>
      <span className="muted"> / {format(limit)}</span>
      <span className="meter" data-spent={used >= limit}>
        <i style={{ width: `${Math.min(100, (100 * used) / limit)}%` }} />
      </span>
    </>
  );
}

function ContractDialog({ card }: Props) {
  const edit = editOfCard(card, termsOf, (values) => ({ contract: contractOf(values) }));
  return (
    <FormDialog kind="contract" {...edit} title="Contract and budget" action="Save" wide>
      <ContractFields />
    </FormDialog>
  );
}
