import { createClient } from 'graphql-ws';
import type { Operation } from './request';
import { sessionKey } from './session';
import { Signal } from './signal';
import { socketUrl } from './socket';

/** Under the 30 seconds after which proxies commonly drop an idle connection. */
const pingMs = 15_000;
const answerLimitMs = 10_000;
const firstRetryMs = 250;
const longestRetryMs = 4_000;

export const connection = new Signal<'connecting' | 'live' | 'lost'>('connecting');

let pongTimer: ReturnType<typeof setTimeout> | undefined;

const socket = createClient({
  url: socketUrl,
  connectionParams: sessionKey,
  // `follow` retries, because it has to resume from a later cursor than it began with.
  retryAttempts: 0,
  lazyCloseTimeout: 1000,
  keepAlive: pingMs,
  connectionAckWaitTimeout: answerLimitMs,
  on: {
    connected: () => connection.set('live'),
    closed: () => {
      clearTimeout(pongTimer);
      connection.set('lost');
    },
    ping: (received) => {
      if (!received) pongTimer = setTimeout(() => socket.terminate(), answerLimitMs);
    },
    pong: (received) => {
      if (received) clearTimeout(pongTimer);
    },
  },
});

// A phone that slept may hold a socket that died without a word. Resuming is cheaper than finding out.
let hiddenAt = Date.now();
document.addEventListener('visibilitychange', () => {
  if (document.hidden) hiddenAt = Date.now();
  else if (Date.now() - hiddenAt > pingMs) socket.terminate();
});

export interface Follower<Data, Variables> {
  /** Called for each attempt, so that it can say where to resume. */
  variables: () => Variables;
  next: (data: Data) => void;
  /** The server answered with an error. Another attempt follows unless the stream is stopped. */
  refused?: () => void;
}

/** Keeps a subscription going through dropped connections and restarts, until the returned function is called. */
export function follow<Data, Variables extends Record<string, unknown>>(
  operation: Operation<Data, Variables>,
  follower: Follower<NoInfer<Data>, NoInfer<Variables>>,
): () => void {
  let stopped = false;
  let retryMs = firstRetryMs;
  let timer: ReturnType<typeof setTimeout> | undefined;
  let unsubscribe: () => void;

  const retry = () => {
    if (stopped) return;
    clearTimeout(timer);
    timer = setTimeout(attempt, retryMs * (0.5 + Math.random() / 2));
    retryMs = Math.min(retryMs * 2, longestRetryMs);
  };
  const attempt = () => {
    unsubscribe = socket.subscribe<Data>(
      { query: operation.toString(), variables: follower.variables() },
      {
        next: ({ data, errors }) => {
          if (stopped) return;
          if (errors || !data) {
            follower.refused?.();
            return;
          }
          retryMs = firstRetryMs;
          follower.next(data);
        },
        error: (cause) => {
          if (Array.isArray(cause) && !stopped) follower.refused?.();
          retry();
        },
        complete: retry,
      },
    );
  };
  attempt();

  return () => {
    stopped = true;
    clearTimeout(timer);
    unsubscribe();
  };
}
