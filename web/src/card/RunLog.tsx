import './steps.css';
import { useEffect, useMemo, useState } from 'react';
import { RunLogDocument } from '../api/generated';
import { follow } from '../api/stream';
import { plainOutput } from '../text/terminal';
import { Tail } from '../ui/Tail';

const keptCharacters = 400_000;
const cutMark = '[… the middle is left out here; `board log` prints all that is stored …]';

/** Bounds a growing log as the server does, by keeping its beginning and its end. */
function append(log: string, text: string): string {
  const whole = log + text;
  if (whole.length <= keptCharacters) return whole;
  return `${whole.slice(0, keptCharacters / 4)}\n${cutMark}\n${whole.slice(-keptCharacters / 2)}`;
}

/** A run's output as it grows. */
export function RunLog({ run, hideEmpty }: { run: string; hideEmpty?: boolean }) {
  const [log, setLog] = useState({ text: '', ended: false });
  useEffect(() => {
    let after = 0;
    const stop = follow(RunLogDocument, {
      variables: () => ({ run, after }),
      next: ({ runLog: { text, next, ended } }) => {
        after = next;
        setLog((before) => ({ text: append(before.text, text), ended }));
        if (ended) stop();
      },
    });
    return stop;
  }, [run]);

  const text = useMemo(() => plainOutput(log.text), [log.text]);
  if (hideEmpty && !text) return null;
  return (
    <Tail label="Log" className="run-log">
      {text || <span className="muted">{log.ended ? 'This run left no output.' : 'Waiting for output…'}</span>}
    </Tail>
  );
}
