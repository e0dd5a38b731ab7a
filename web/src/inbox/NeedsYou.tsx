import { isNotHeartbeat, useRefreshOn } from '../api/feed';
import { InboxDocument, type InboxEntryFragment } from '../api/generated';
import { usePages } from '../api/queries';
import { Empty, Problem, ShowMore } from '../ui/notices';
import { SteadyList } from '../ui/SteadyList';
import { useParam } from '../ui/useParam';
import { Item } from './Item';
import { ItemOutcome } from './outcomes';
import { Reading } from './Reading';
import { Unsent } from './Unsent';

/** So many items at the top show their change without being asked. */
const unfolded = 3;

/** The goal among whose changes an item is read, if there is one. */
const readingOf = ({ kind, goal }: InboxEntryFragment) => (kind === 'REVIEW' ? goal : null);

const rowKey = (item: InboxEntryFragment) => readingOf(item)?.card.id ?? item.id;

function rowsOf(items: InboxEntryFragment[] = []) {
  const rows = new Map<string, { first: InboxEntryFragment; items: InboxEntryFragment[] }>();
  for (const item of items) {
    const row = rows.get(rowKey(item)) ?? { first: item, items: [] };
    rows.set(rowKey(item), { ...row, items: [...row.items, item] });
  }
  return [...rows.values()];
}

export function NeedsYou() {
  const { nodes, more, error } = usePages(InboxDocument, {}, (data) => data.inbox);
  // A goal's spend grows with its cards' heartbeats.
  useRefreshOn(InboxDocument, (change) => isNotHeartbeat(change) || Boolean(nodes?.some(readingOf)), 1000);
  // A notification links to one item, which is shown alone, so that the tap that follows can meet no other.
  const [linked, setLinked] = useParam('item');
  const [goal, setGoal] = useParam('goal');
  const rows = rowsOf(
    nodes?.filter((item) => (!linked || item.id === linked) && (!goal || item.goal?.card.id === goal)),
  );
  if (!nodes) return <Problem error={error} />;
  return (
    <>
      <Unsent />
      <SteadyList
        key={linked ?? goal}
        label="Inbox"
        className="posts"
        rowClass="post inbox-item"
        items={rows}
        keyOf={({ first }) => rowKey(first)}
        contentOf={({ items }) => items.map(({ id }) => id).join()}
      >
        {({ first, items }, gone, index) => {
          const [read, near] = [readingOf(first), index < unfolded];
          if (read) return <Reading goal={read} items={gone ? [] : items} near={near} />;
          return <Item item={first} outcome={gone && <ItemOutcome item={first.id} />} near={near} />;
        }}
      </SteadyList>
      {linked && rows.length === 0 && !more && <Empty title="That has been dealt with" />}
      {goal && rows.length === 0 && !more && <Empty title="Nothing of that goal needs you" />}
      {!linked && !goal && nodes.length === 0 && (
        <Empty title="Nothing needs you">
          <p>Questions, approvals, reviews and cards that have stopped come here.</p>
        </Empty>
      )}
      <ShowMore key={nodes.length} onClick={linked && rows.length > 0 ? undefined : more} whenSeen>
        Show more
      </ShowMore>
      <ShowMore onClick={linked ? () => setLinked('') : goal ? () => setGoal('') : undefined}>
        Show the whole inbox
      </ShowMore>
    </>
  );
}
