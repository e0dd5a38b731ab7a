import { useEffect, useMemo, useState } from 'react';
import { useSignal } from '../api/signal';
import { answered, expected } from '../card/edits';
import { useWorkspace } from '../shell/workspace';
import { attempt } from '../ui/toast';
import { columnOf, lanePageSize, pageSize, slotKeyOf, slotsOf, type Column } from './columns';
import { filterOf, type View } from './filter';
import { LiveBoard, type Scope } from './LiveBoard';

/** The columns of a view, live, with the writes that are under way shown as if they had succeeded. */
export function useColumns(view: View) {
  const { boards } = useWorkspace();
  const slots = slotsOf(boards.find(({ slug }) => slug === view.board)?.columns ?? []).filter(
    ({ status }) => status !== 'ARCHIVED' || view.archived,
  );
  const page = view.lanes ? lanePageSize : pageSize;
  const scope = JSON.stringify({ board: view.board, filter: filterOf(view), slots, page } satisfies Scope);
  const live = useMemo(() => new LiveBoard(JSON.parse(scope) as Scope), [scope]);
  useEffect(() => live.start(), [live]);
  useEffect(
    () =>
      answered.subscribe(() => {
        const card = answered.get();
        if (card) live.update(card);
      }),
    [live],
  );

  const loaded = useSignal(live.loaded);
  const looks = useSignal(expected);
  const fresh = useMemo(() => {
    if (!loaded) return null;
    const cards = [...loaded.cards.values()].map((card) =>
      looks.has(card.id) ? { ...card, ...looks.get(card.id) } : card,
    );
    const { board, slots } = live.scope;
    return slots
      .map((slot) =>
        columnOf(
          loaded,
          slot,
          cards.filter((card) => slotKeyOf(card, board, slots) === slot.key),
          live.scope.page,
        ),
      )
      .filter(({ hidden, cards }) => !hidden || cards.length > 0);
  }, [loaded, looks, live]);

  // While a new filter loads, the last columns stay in place of a blank page.
  const [last, setLast] = useState(fresh);
  if (fresh && fresh !== last) setLast(fresh);

  return {
    columns: fresh ?? last,
    /** Changes when the cards of another filter have come. */
    reading: fresh && scope,
    error: useSignal(live.error),
    showMore: (column: Column) => attempt(live.extend(column, column.cards.length + 2 * page)),
  };
}
