import { useState } from 'react';
import { useRefreshOn } from '../api/feed';
import { CardRunsDocument, type RunEntryFragment } from '../api/generated';
import { usePages } from '../api/queries';
import { compact, dollars, label, plural } from '../text/format';
import { Markdown } from '../text/Markdown';
import { Who } from '../ui/marks';
import { Problem, ShowMore } from '../ui/notices';
import { Elapsed, When } from '../ui/time';
import { RunLog } from './RunLog';

export function Runs({ card: { id } }: { card: { id: string } }) {
  const { nodes, more, error } = usePages(CardRunsDocument, { id }, (data) => data.card?.runs);
  useRefreshOn(CardRunsDocument, (change) => change.cardId === id);
  if (!nodes) return <Problem error={error} />;
  if (nodes.length === 0) return <p className="muted">Nobody has run this card yet.</p>;
  return (
    <>
      <ol className="posts" aria-label="Runs">
        {nodes.map((run) => (
          <Run key={run.id} run={run} />
        ))}
      </ol>
      <ShowMore onClick={more}>Show earlier runs</ShowMore>
    </>
  );
}

function Run({ run }: { run: RunEntryFragment }) {
  const [logShown, setLogShown] = useState(run.finishedAt === null);
  const facts = [
    run.tokens !== null && `${compact(run.tokens)} tokens`,
    run.turns !== null && plural(run.turns, 'turn'),
    run.costUsd !== null && dollars(run.costUsd),
    run.host && `on ${run.host}`,
  ].filter(Boolean);
  const metadata = JSON.stringify(run.metadata ?? {}, null, 2);
  return (
    <li className="post">
      <div className="row">
        <Who name={run.agent.name} />
        <span className="tag" data-outcome={run.outcome ?? 'RUNNING'}>
          {label(run.outcome ?? 'RUNNING')}
        </span>
        <small className="grow">
          <When time={run.claimedAt} />
        </small>
        <button className="button quiet" aria-expanded={logShown} onClick={() => setLogShown(!logShown)}>
          {logShown ? 'Hide log' : 'Show log'}
        </button>
      </div>
      <small>
        <Elapsed since={run.claimedAt} until={run.finishedAt} />
        {facts.map((fact) => ` · ${String(fact)}`)}
        {!run.finishedAt && run.heartbeatAt && (
          <>
            {' '}
            · heartbeat <When time={run.heartbeatAt} />
          </>
        )}
      </small>
      {run.summary && run.summary !== run.error && <Markdown text={run.summary} />}
      {run.error && <p className="plain danger">{run.error}</p>}
      {metadata !== '{}' && (
        <details>
          <summary>Metadata</summary>
          <pre className="plain">{metadata}</pre>
        </details>
      )}
      {logShown && <RunLog run={run.id} />}
    </li>
  );
}
