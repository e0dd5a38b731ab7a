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

export default function StuckPage() {
  const [board] = useParam('board');
  const { nodes, more, error } = usePages(StuckDocument, { board }, (data) => data.stuckCardsConnection, {
    pollMs: 30_000,
  });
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
        {nodes?.map(({ card, kind, problem, advice }) => (
          <li key={`${card.id} ${kind}`} className="stuck">
            <div className="row">
              <CardLine card={card} />
              <span className="tag">{label(kind)}</span>
            </div>
            <p className="plain">{withLocalTimes(problem)}</p>
            <Advice text={advice} />
          </li>
        ))}
      </ul>
      <ShowMore onClick={more}>Show more</ShowMore>
    </Page>
  );
}

/** Advice ends with its command, after a colon. */
function Advice({ text }: { text: string }) {
  const [words, command] = text.split(/(?<=: )(?=board )/, 2);
  return (
    <p className="muted">
      {words}
      <code>{command}</code>
    </p>
  );
}
