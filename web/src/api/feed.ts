import { useEffect, useEffectEvent } from 'react';
import { coalesce } from './coalesce';
import { FeedDocument, type FeedSubscription } from './generated';
import { refresh } from './queries';
import { Signal } from './signal';
import { follow } from './stream';

type Change = FeedSubscription['cardChanged'];

const lastChange = new Signal<Change | null>(null);

/** Follows every board from a cursor, for `useRefreshOn`. Returns the function that stops it. */
export function followFeed(cursor: string): () => void {
  let since: string | null = cursor;
  return follow(FeedDocument, {
    variables: () => ({ since }),
    next: ({ cardChanged }) => {
      since = cardChanged.cursor;
      lastChange.set(cardChanged);
    },
    refused: () => {
      since = null;
      void refresh();
    },
  });
}

export const isNotHeartbeat = (change: Change) => change.kind !== 'heartbeat';

/** Calls `listener` with each change on any board. Returns the function that stops it. */
export function onChange(listener: (change: Change) => void): () => void {
  return lastChange.subscribe(() => {
    const change = lastChange.get();
    if (change) listener(change);
  });
}

/** Reads an operation again when a change that `matters` arrives, at most once in `pauseMs`. */
export function useRefreshOn(operation: { toString(): string }, matters: (change: Change) => boolean, pauseMs = 300) {
  const mattersNow = useEffectEvent(matters);
  useEffect(() => {
    const refreshSoon = coalesce(() => refresh(operation), pauseMs);
    return onChange((change) => {
      if (mattersNow(change)) refreshSoon();
    });
  }, [operation, pauseMs]);
}

/** A program may tell its totals only as it exits, after its run has closed, and that makes no event. */
const lateTotalsMs = 15_000;

/** Keeps an operation that holds costs current. Any event may come with one, a heartbeat most of all. */
export function useRefreshOnSpend(operation: { toString(): string }, pauseMs: number) {
  useRefreshOn(operation, () => true, pauseMs);
  useEffect(() => {
    let timer: ReturnType<typeof setTimeout> | undefined;
    const stop = onChange(() => {
      clearTimeout(timer);
      timer = setTimeout(() => void refresh(operation), lateTotalsMs);
    });
    return () => {
      clearTimeout(timer);
      stop();
    };
  }, [operation]);
}

/** Reads an operation again at the first of some times that is still to come, such as the end of a pause. */
export function useRefreshAt(operation: { toString(): string }, times: (string | null)[] = []) {
  const all = times.join();
  useEffect(() => {
    const wait = Math.min(
      ...all
        .split(',')
        .map((time) => Date.parse(time) - Date.now())
        .filter((ms) => ms > 0),
    );
    if (wait > 2 ** 30) return;
    const timer = setTimeout(() => void refresh(operation), wait + 1000);
    return () => clearTimeout(timer);
  }, [operation, all]);
}
