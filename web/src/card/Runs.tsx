import { useState } from 'react';
import { useRefreshOn } from '../api/feed';
import { CardRunsDocument, type RunEntryFragment, type RunTotalsFragment } from '../api/generated';
import { usePages } from '../api/queries';
import { compact, dollars, label, plural } from '../text/format';
import { Markdown } from '../text/Markdown';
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

/** A run that used tokens has a cost, even if nobody reported it. */
export function usageFacts({ model, tokens, turns, costUsd, costEstimated }: RunTotalsFragment): string[] {
  return [
    model,
    tokens !== null && `${compact(tokens)} tokens`,
    turns !== null && plural(turns, 'turn'),
    costUsd !== null ? `${dollars(costUsd)}${costEstimated ? ' (estimate)' : ''}` : tokens !== null && 'cost unknown',
  ].filter((fact) => typeof fact === 'string');
}

function Run({ run }: { run: RunEntryFragment }) {
  const [logShown, setLogShown] = useState(false);
  const facts = [...usageFacts(run), ...(run.host ? [`on ${run.host}`] : [])];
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
        {facts.map((fact) => ` · ${fact}`)}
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
