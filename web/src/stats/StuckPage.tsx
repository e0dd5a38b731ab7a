import './stats.css';
import { isNotHeartbeat, useRefreshOn } from '../api/feed';
import { StuckDocument } from '../api/generated';
import { useApi } from '../api/queries';
import { CardLine } from '../card/CardLink';
import { Page } from '../shell/Page';
import { label, withLocalTimes } from '../text/format';
import { Empty, Problem } from '../ui/notices';
import { useParam } from '../ui/useParam';
import { BoardChoice } from './BoardChoice';

export default function StuckPage() {
  const [board] = useParam('board');
  const { data, error } = useApi(StuckDocument, { board }, { pollMs: 30_000, keepPrevious: true });
  useRefreshOn(StuckDocument, isNotHeartbeat, 2000);
  return (
    <Page title="Stuck cards" actions={<BoardChoice />}>
      <Problem error={error} />
      {data?.stuckCards.length === 0 && (
        <Empty title="Nothing is stuck">
          <p>A card shows here when it will not move unless someone acts.</p>
        </Empty>
      )}
      <ul className="rows" aria-label="Stuck cards">
        {data?.stuckCards.map(({ card, kind, problem, advice }) => (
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
