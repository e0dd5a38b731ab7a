import './steps.css';
import { Check, FilePen, Loader, X } from 'lucide-react';
import { Fragment, memo } from 'react';
import { plural } from '../text/format';
import { Markdown } from '../text/Markdown';
import { plainOutput } from '../text/terminal';
import { Tail } from '../ui/Tail';
import type { Entry } from './entries';
import { RunLog } from './RunLog';
import { useTranscript } from './transcript';

/** What a run did: a coding agent's steps, or else a command's output. */
export function RunOutput({ run }: { run: string }) {
  const entries = useTranscript(run);
  if (!entries) return null;
  return entries.length > 0 ? <Steps entries={entries} /> : <RunLog run={run} />;
}

export function Steps({ entries }: { entries: Entry[] }) {
  return (
    <Tail label="Transcript" className="steps">
      {entries.map((entry) => (
        <Fragment key={entry.number}>
          {entry.leftOut && <p className="notice muted">… {plural(entry.leftOut, 'step')} left out here …</p>}
          <Step entry={entry} />
        </Fragment>
      ))}
    </Tail>
  );
}

const Step = memo(function Step({ entry }: { entry: Entry }) {
  switch (entry.kind) {
    case 'SAID':
      return <Markdown text={entry.text} />;
    case 'HEARD':
      return <p className="plain heard">{entry.text}</p>;
    case 'TOOL_CALL':
      return <ToolCall call={entry} />;
    case 'FILES_CHANGED':
      return (
        <p className="step-line">
          <FilePen /> <b>Changed</b> <code>{entry.files.join(', ')}</code>
        </p>
      );
    default:
      return <p className="plain muted">{entry.text}</p>;
  }
});

function ToolCall({ call: { tool, text, result } }: { call: Entry }) {
  const [Mark, state] = !result ? [Loader, 'No result yet'] : result.failed ? [X, 'Failed'] : [Check, 'Succeeded'];
  return (
    <details className="tool-call" data-failed={result?.failed}>
      <summary className="step-line">
        <Mark role="img" aria-label={state} aria-hidden={false} /> <b>{tool}</b> <code className="clip">{text}</code>
      </summary>
      <pre>{text}</pre>
      {result && <pre>{plainOutput(result.text) || 'No output.'}</pre>}
    </details>
  );
}
