import type { ReactNode } from 'react';
import type { StackedFragment } from '../api/generated';
import { CardLine } from '../card/CardLink';
import { label, plural } from '../text/format';
import { states } from './states';

/** The changes that one is built on, and those that are built on it. */
export function Stack({ below, above }: Record<'below' | 'above', StackedFragment[]>) {
  const sentBack = below.filter(({ change, status }) => change?.state === 'RETURNED' && status !== 'ARCHIVED').length;
  return (
    <>
      <Side cards={below}>
        Built on {plural(below.length, 'change')}, and lands only after {below.length === 1 ? 'it' : 'them'}
        {sentBack > 0 && (
          <span className="tag" data-change="STUCK">
            {sentBack} sent back
          </span>
        )}
      </Side>
      <Side cards={above}>
        {plural(above.length, 'change')} {above.length === 1 ? 'is' : 'are'} built on it
      </Side>
    </>
  );
}

function Side({ cards, children }: { cards: StackedFragment[]; children: ReactNode }) {
  if (cards.length === 0) return null;
  return (
    <details>
      <summary>{children}</summary>
      <ul>
        {cards.map((card) => (
          <li key={card.id} className="row">
            <CardLine card={card} />
            <span className="tag">
              {card.change && card.status !== 'ARCHIVED' ? states[card.change.state] : label(card.status)}
            </span>
          </li>
        ))}
      </ul>
    </details>
  );
}
