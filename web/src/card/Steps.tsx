import './steps.css';
import { Check, FilePen, Loader, X } from 'lucide-react';
import { memo } from 'react';
import { Markdown } from '../text/Markdown';
import { plainOutput } from '../text/terminal';
import { Tail } from '../ui/Tail';
import { RunLog } from './RunLog';
import { useTranscript, type Entry } from './transcript';

/** What a run did: a coding agent's steps, or else a command's output. */
export function RunOutput({ run }: { run: string }) {
  const transcript = useTranscript(run);
  if (!transcript) return null;
  return transcript.entries.length > 0 ? <Steps entries={transcript.entries} /> : <RunLog run={run} />;
}

export function Steps({ entries }: { entries: Entry[] }) {
  return (
    <Tail label="Transcript" className="steps">
      {entries.map((entry) => (
        <Step key={entry.number} entry={entry} />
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
