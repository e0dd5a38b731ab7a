import { useState } from 'react';
import { useRefreshOn } from '../api/feed';
import { CardRunsDocument, type RunEntryFragment, type RunTotalsFragment } from '../api/generated';
import { usePages } from '../api/queries';
import { compact, label, plural } from '../text/format';
import { Markdown } from '../text/Markdown';
import { Cost } from '../ui/Cost';
import { Who } from '../ui/marks';
import { Problem, ShowMore } from '../ui/notices';
import { Elapsed, When } from '../ui/time';
import { RunOutput } from './Steps';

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

/** What a run has used, to follow other words. One that used tokens has a cost, even if nobody reported it. */
export function Usage({ run: { model, tokens, turns, cost } }: { run: RunTotalsFragment }) {
  const facts = [model, tokens !== null && `${compact(tokens)} tokens`, turns !== null && plural(turns, 'turn')];
  return (
    <>
      {facts.map((fact) => fact && ` · ${fact}`)}
      {(cost.usd ?? tokens) !== null && (
        <>
          {' · '}
          <Cost of={cost} named />
        </>
      )}
    </>
  );
}

function Run({ run }: { run: RunEntryFragment }) {
  const [logShown, setLogShown] = useState(false);
  const metadata = JSON.stringify(run.metadata ?? {}, null, 2);
  return (
    <li className="post">
      <div className="row">
        <Who name={run.agent.name} />
        <span className="tag" data-outcome={run.outcome ?? 'RUNNING'}>
          {label(run.outcome ?? 'RUNNING')}
        </span>
        {run.trouble && <span className="tag">{label(run.trouble)}: not the card’s fault</span>}
        <small className="grow">
          <When time={run.claimedAt} />
        </small>
        <button className="button quiet" aria-expanded={logShown} onClick={() => setLogShown(!logShown)}>
          {logShown ? 'Hide log' : 'Show log'}
        </button>
      </div>
      <small>
        <Elapsed since={run.claimedAt} until={run.finishedAt} />
        <Usage run={run} />
        {run.host && ` · on ${run.host}`}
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
      {logShown && <RunOutput run={run.id} />}
    </li>
  );
}
