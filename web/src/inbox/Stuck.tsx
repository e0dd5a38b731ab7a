import { isNotHeartbeat, useRefreshOn } from '../api/feed';
import { StuckDocument } from '../api/generated';
import { usePages } from '../api/queries';
import { CardLine } from '../card/CardLink';
import { waitText } from '../card/waits';
import { label, withLocalTimes } from '../text/format';
import { Empty, Problem, ShowMore } from '../ui/notices';
import { SteadyList } from '../ui/SteadyList';
import { Cure, type StuckCard } from './Cure';
import { CardOutcome } from './outcomes';

function problemOf({ card, kind, problem }: StuckCard): string {
  if (kind === 'deadlock') return 'It waits for a blocked card that it seems meant to free.';
  const wait = card.waitingOn.find((each) => each.kind === kind);
  return wait ? waitText(wait, card) : withLocalTimes(problem);
}

export function Stuck({ board }: { board: string | null }) {
  const { nodes, more, error } = usePages(StuckDocument, { board }, (data) => data.stuckCardsConnection);
  useRefreshOn(StuckDocument, isNotHeartbeat, 2000);
  if (!nodes) return <Problem error={error} />;
  return (
    <>
      <SteadyList label="Stuck cards" className="rows" rowClass="stuck" items={nodes} keyOf={({ card }) => card.id}>
        {(stuck, gone) => (
          <>
            <div className="row">
              <CardLine card={stuck.card} />
              <span className="tag">{label(stuck.kind)}</span>
            </div>
            <p className="plain">{problemOf(stuck)}</p>
            {gone ? <CardOutcome card={stuck.card.id} /> : <Cure {...stuck} />}
          </>
        )}
      </SteadyList>
      {nodes.length === 0 && (
        <Empty title="Nothing is stuck">
          <p>A card shows here when it will not move unless someone acts.</p>
        </Empty>
      )}
      <ShowMore key={nodes.length} onClick={more} whenSeen>
        Show more
      </ShowMore>
    </>
  );
}
