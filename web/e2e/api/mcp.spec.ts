import { Client, StreamableHTTPClientTransport, type Transport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect, test } from '../fixtures';
import { binary, type BoardServer } from '../server';

const transports: Record<string, (server: BoardServer, token: string) => Transport> = {
  stdio: (server, token) =>
    new StdioClientTransport({ command: binary, args: ['mcp'], env: { BOARD_URL: server.url, BOARD_TOKEN: token } }),
  http: (server, token) =>
    new StreamableHTTPClientTransport(new URL('/mcp', server.url), {
      requestInit: { headers: { Authorization: `Bearer ${token}` } },
    }),
};

async function addAgent(server: BoardServer, name: string): Promise<string> {
  const { tokenCreate } = await server.graphql<{ tokenCreate: { secret: string } }>(
    `mutation ($name: String!) {
      memberCreate(input: { name: $name, runtime: "claude-code" }) { member { name } }
      tokenCreate(input: { member: $name }) { secret }
    }`,
    { name },
  );
  return tokenCreate.secret;
}

async function withClient(transport: Transport, use: (client: Client) => Promise<void>): Promise<void> {
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(transport);
  try {
    await use(client);
  } finally {
    await client.close();
  }
}

/** A tool's text, which for a refusal is marked. */
async function call(client: Client, name: string, args: Record<string, unknown> = {}): Promise<string> {
  const { content, isError } = await client.callTool({ name, arguments: args });
  return (isError ? 'refused ' : '') + content.map((part) => (part.type === 'text' ? part.text : '')).join('');
}

function find(text: string, pattern: RegExp): string {
  const found = pattern.exec(text)?.[1];
  if (found === undefined) throw new Error(`no ${pattern.source} in: ${text}`);
  return found;
}

for (const [name, open] of Object.entries(transports)) {
  test(`the official MCP client takes a card from create to done over ${name}`, async ({ server }) => {
    const agent = `mcp-${name}`;
    await withClient(open(server, await addAgent(server, agent)), async (client) => {
      expect((await client.listTools()).tools).toHaveLength(13);
      const since = find(await call(client, 'changes_wait', { wait_seconds: 0 }), /cursor: (\S+)/);
      const card = find(await call(client, 'card_create', { title: 'Fix the total', assignee: agent }), /^(t_\w+)/);
      expect(await call(client, 'board_list', { assignee: agent, status: ['ready'] })).toContain(card);

      const run = find(await call(client, 'card_claim'), /^run: (\d+)$/m);
      await call(client, 'card_comment', { card, body: 'Rounding happens twice' });
      expect(await call(client, 'card_heartbeat', { card, run, tokens: 100 })).toContain('holds its lease');
      expect(await call(client, 'card_move', { card, status: 'done' })).toMatch(/^refused FORBIDDEN: .*finish/);
      expect(await call(client, 'card_complete', { card, run, result: 'Rounded once' })).toContain(`${card} done`);

      expect(await call(client, 'card_show', { card })).toMatch(/Rounded once[^]*Rounding happens twice/);
      expect(await call(client, 'changes_wait', { since })).toContain(`${card} finished by ${agent}`);
      expect(await call(client, 'card_claim')).toBe('Nothing to claim.');
    });
  });

  test(`with a run token, the tools need no card id over ${name}`, async ({ server }) => {
    const agent = `worker-${name}`;
    const claim = `mutation ($agent: String!) {
      cardCreate(input: { title: "Inside a run", assignee: $agent }) { card { id } }
      cardClaim(input: {}) { runToken card { id } }
    }`;
    const { cardClaim } = await server.graphql<{ cardClaim: { runToken: string; card: { id: string } } }>(
      claim,
      { agent },
      await addAgent(server, agent),
    );
    await withClient(open(server, cardClaim.runToken), async (client) => {
      expect(await call(client, 'card_show')).toContain('Inside a run');
      expect(await call(client, 'card_block', { reason: 'Which key?' })).toContain(`${cardClaim.card.id} blocked`);
    });
  });
}
