import { setTimeout as sleep } from 'node:timers/promises';
import { createClient as createSseClient } from 'graphql-sse';
import { createClient as createWsClient, type Client } from 'graphql-ws';
import WebSocket from 'ws';
import { expect, test } from '../fixtures';
import type { BoardServer } from '../server';

interface Change {
  cursor: string;
  kind: string;
  cardId: string | null;
}

const subscription = 'subscription ($since: String) { cardChanged(since: $since) { cursor kind cardId } }';

/** Each of these reconnects by itself and sends its subscription again. */
const clients: Record<string, (url: string, headers: Record<string, string>) => Pick<Client, 'dispose'> & Subscriber> =
  {
    'graphql-ws': (url, headers) =>
      createWsClient({
        url: url.replace('http', 'ws'),
        webSocketImpl: WebSocket,
        connectionParams: headers,
        retryAttempts: Infinity,
        retryWait: () => sleep(100),
        shouldRetry: () => true,
      }),
    'graphql-sse': (url, headers) =>
      createSseClient({ url, headers, retryAttempts: Infinity, retry: () => sleep(100) }),
  };

interface Subscriber {
  subscribe(
    request: { query: string; variables: Record<string, string> },
    sink: { next(result: { data?: unknown }): void; error(error: unknown): void; complete(): void },
  ): () => void;
}

/** Creates three cards, each waiting for the last, and works them as a new agent. */
async function workAChain(server: BoardServer, agent: string): Promise<void> {
  const { tokenCreate } = await server.graphql<{ tokenCreate: { secret: string } }>(
    `mutation ($agent: String!) {
      memberCreate(input: { name: $agent, runtime: "codex" }) { __typename }
      tokenCreate(input: { member: $agent }) { secret }
    }`,
    { agent },
  );
  const ids: string[] = [];
  for (const title of ['Design', 'Build', 'Ship']) {
    const { cardCreate } = await server.graphql<{ cardCreate: { card: { id: string } } }>(
      'mutation ($input: CardCreateInput!) { cardCreate(input: $input) { card { id } } }',
      { input: { title, assignee: agent, deps: ids.slice(-1) } },
    );
    ids.push(cardCreate.card.id);
  }
  for (const id of ids) {
    const { cardClaim } = await server.graphql<{ cardClaim: { card: { id: string }; runToken: string } }>(
      'mutation { cardClaim(input: {}) { card { id } runToken } }',
      {},
      tokenCreate.secret,
    );
    expect(cardClaim.card.id).toBe(id);
    await server.graphql(
      'mutation ($id: ID!) { cardFinish(input: { card: $id, outcome: DONE }) { __typename } }',
      { id },
      cardClaim.runToken,
    );
  }
}

for (const [name, connect] of Object.entries(clients)) {
  test(`${name} sees every event in order, and resumes after a restart`, async ({ server }) => {
    const { cursor: start } = await server.graphql<{ cursor: string }>('{ cursor }');
    const client = connect(`${server.url}/graphql`, { Authorization: `Bearer ${server.ownerToken}` });
    const seen: unknown[] = [];
    const variables = { since: start };
    client.subscribe(
      { query: subscription, variables },
      {
        next: ({ data }) => {
          const { cardChanged } = data as { cardChanged: Change };
          seen.push(cardChanged);
          variables.since = cardChanged.cursor;
        },
        error: (error) => seen.push({ error }),
        complete: () => seen.push('complete'),
      },
    );

    await workAChain(server, `${name}-before`);
    await expect.poll(() => seen.length).toBeGreaterThan(0);
    await server.restart();
    await workAChain(server, `${name}-after`);

    await expect(async () => {
      const { changes } = await server.graphql<{ changes: { events: Change[] } }>(
        'query ($start: String) { changes(since: $start, first: 500) { events { cursor kind cardId } } }',
        { start },
      );
      expect(changes.events.filter(({ kind }) => kind === 'finished')).toHaveLength(6);
      expect(seen).toEqual(changes.events);
    }).toPass({ timeout: 20_000 });
    await client.dispose();
  });
}
