import type { ReactNode } from 'react';
import { CallOutcomesDocument, InboxOutcomesDocument, LastEventsDocument } from '../api/generated';
import { useApi } from '../api/queries';
import { describeEvent } from '../card/events';
import { quoted } from '../text/format';

// Who dealt with something that is still drawn, and how.

const Outcome = ({ children }: { children: ReactNode }) => (
  <p className="outcome" role="status">
    {children ?? 'It no longer needs you.'}
  </p>
);

export function ItemOutcome({ item }: { item: string }) {
  const outcome = useApi(InboxOutcomesDocument, { items: [item] }).data?.inboxOutcomes[0];
  return <Outcome>{outcome && `${outcome.by ?? 'The board'} ${outcome.did}.`}</Outcome>;
}

export function CallOutcome({ card, call }: { card: string; call: string }) {
  const closed = useApi(CallOutcomesDocument, { id: card }).data?.card?.attention.nodes.find(({ id }) => id === call);
  const clearer = closed?.clearedByBoard ? 'The board' : closed?.clearedBy?.name;
  return <Outcome>{clearer && `${clearer} dealt with it: ${quoted(closed?.resolution ?? '')}`}</Outcome>;
}

export function CardOutcome({ card }: { card: string }) {
  const { data, isFetchedAfterMount } = useApi(LastEventsDocument, { id: card });
  const last = isFetchedAfterMount ? data?.card?.events.nodes.find(({ kind }) => kind !== 'heartbeat') : undefined;
  const news = last && `${last.actor?.name ?? 'the board'} ${describeEvent(last.kind, last.payload).action}`;
  return <Outcome>{news && `It has left this list. Last, ${news}.`}</Outcome>;
}
