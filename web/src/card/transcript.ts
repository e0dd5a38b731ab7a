import { useEffect, useState } from 'react';
import { RunTranscriptDocument, type RunTranscriptSubscription, type StepFragment } from '../api/generated';
import { follow } from '../api/stream';

/** A step, with the result that answers it if it is a tool's call. */
export type Entry = StepFragment & { result?: StepFragment };

/** As many as the board keeps. */
const keptSteps = 2000;

/** Entries that do not change keep their identity, so that only new ones are drawn. */
export function withSteps(entries: Entry[], steps: StepFragment[]): Entry[] {
  const all = [...entries];
  for (const step of steps) {
    const at = step.kind === 'TOOL_RESULT' ? all.findLastIndex(({ call }) => call && call === step.call) : -1;
    const call = all[at];
    if (call) all[at] = { ...call, result: step };
    else all.push(step);
  }
  return all.slice(-keptSteps);
}

export interface Transcript {
  entries: Entry[];
  totals: RunTranscriptSubscription['runTranscript']['run'];
}

/** A run's steps and totals as they grow, or nothing until the first have come. */
export function useTranscript(run: string): Transcript | undefined {
  const [transcript, setTranscript] = useState<Transcript>();
  useEffect(() => {
    let after = 0;
    const stop = follow(RunTranscriptDocument, {
      variables: () => ({ run, after }),
      next: ({ runTranscript: { steps, run: totals, ended } }) => {
        after = steps.at(-1)?.number ?? after;
        setTranscript((before) => ({ entries: withSteps(before?.entries ?? [], steps), totals }));
        if (ended) stop();
      },
    });
    return stop;
  }, [run]);
  return transcript;
}
