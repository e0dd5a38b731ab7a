import { useEffect, useState } from 'react';
import { coalesce } from '../api/coalesce';
import { CardDocument, CardRunsDocument, RunTranscriptDocument, RunUsageDocument } from '../api/generated';
import { refresh } from '../api/queries';
import { follow } from '../api/stream';
import { withSteps, type Entry } from './entries';

/** A run's steps as they grow, or nothing until the first answer has come. */
export function useTranscript(run: string): Entry[] | undefined {
  const [entries, setEntries] = useState<Entry[]>();
  useEffect(() => {
    let after = 0;
    const stop = follow(RunTranscriptDocument, {
      variables: () => ({ run, after }),
      next: ({ runTranscript: { steps, ended } }) => {
        after = steps.at(-1)?.number ?? after;
        setEntries((before) => withSteps(before ?? [], steps));
        if (ended) stop();
      },
    });
    return stop;
  }, [run]);
  return entries;
}

/**
 * Reads a card and its runs again whenever its last run reports usage, which may be after it was stopped. So every
 * figure in the panel comes from the same reading.
 */
export function useLiveUsage(run: string | undefined): void {
  useEffect(() => {
    if (run === undefined) return;
    const readAgain = coalesce(() => refresh(CardDocument, CardRunsDocument), 1000);
    let last: string | undefined;
    const stop = follow(RunUsageDocument, {
      variables: () => ({ run }),
      next: ({ runTranscript: { run: totals, ended } }) => {
        const now = JSON.stringify(totals);
        if (now !== last && !(ended && last === undefined)) readAgain();
        last = now;
        if (ended) stop();
      },
    });
    return stop;
  }, [run]);
}
