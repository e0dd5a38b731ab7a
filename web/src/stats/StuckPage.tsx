import './stats.css';
import { isNotHeartbeat, useRefreshOn } from '../api/feed';
import { StuckDocument } from '../api/generated';
import { usePages } from '../api/queries';
import { CardLine } from '../card/CardLink';
import { Page } from '../shell/Page';
import { label, withLocalTimes } from '../text/format';
import { Empty, Problem, ShowMore } from '../ui/notices';
import { useParam } from '../ui/useParam';
import { BoardChoice } from './BoardChoice';
import { Cure } from './Cure';

export default function StuckPage() {
  const [board] = useParam('board');
  const { nodes, more, error } = usePages(StuckDocument, { board }, (data) => data.stuckCardsConnection);
  useRefreshOn(StuckDocument, isNotHeartbeat, 2000);
  return (
    <Page title="Stuck cards" actions={<BoardChoice />}>
      <Problem error={error} />
      {nodes?.length === 0 && (
        <Empty title="Nothing is stuck">
          <p>A card shows here when it will not move unless someone acts.</p>
        </Empty>
      )}
      <ul className="rows" aria-label="Stuck cards">
        {nodes?.map((stuck) => (
          <li key={stuck.card.id} className="stuck">
            <div className="row">
              <CardLine card={stuck.card} />
              <span className="tag">{label(stuck.kind)}</span>
            </div>
            <p className="plain">{withLocalTimes(stuck.problem)}</p>
            <Cure {...stuck} />
          </li>
        ))}
      </ul>
      <ShowMore key={nodes?.length} onClick={more} whenSeen>
        Show more
      </ShowMore>
    </Page>
  );
}
