import { randomBytes } from 'node:crypto';
import type { BrowserContext } from '@playwright/test';
import type { CardCreateInput, MemberCreateInput } from '../../src/api/generated';
import type { BoardServer } from '../server';

export const uniqueName = (prefix: string) => `${prefix}-${randomBytes(3).toString('hex')}`;

export const patchOf = (word: string) => `diff --git a/cart.ts b/cart.ts
--- a/cart.ts
+++ b/cart.ts
@@ -1,2 +1,2 @@
 const total = 1;
-const old = 2;
+const ${word} = '<b>${'long '.repeat(40)}</b>';
`;
const counts = { added: 1, removed: 1, binary: false, leftOut: false };
const files = [
  { ...counts, path: 'cart.ts' },
  { ...counts, path: 'logo.png', binary: true },
  { ...counts, path: 'data.json', leftOut: true },
];

export interface Agent {
  name: string;
  token: string;
}

/** A board of a test's own, set up and changed through the API as an outside client would. */
export class Scene {
  private constructor(
    readonly server: BoardServer,
    readonly board: string,
  ) {}

  static async create(server: BoardServer): Promise<Scene> {
    const scene = new Scene(server, uniqueName('board'));
    await scene.write('boardCreate', { slug: scene.board, name: scene.board });
    return scene;
  }

  /** An inbox spans boards, so a test of it deletes those that earlier tests left on this server. */
  async beAlone(): Promise<void> {
    const { boards } = await this.server.graphql<{ boards: { slug: string }[] }>('{ boards { slug } }');
    for (const { slug } of boards)
      if (slug !== this.board) await this.write('boardDelete', { board: slug, force: true });
    await this.write('boardCreate', { slug: 'main', name: 'Main' });
  }

  /** The path of the board's page, or of a card's panel over it. */
  path(card?: string): string {
    return `${card ? `/cards/${card}` : '/'}?board=${this.board}`;
  }

  /** Runs the mutation `verb`, and returns the `fields` of its answer. */
  async write<Answer>(verb: string, input: object, token?: string, fields = '__typename'): Promise<Answer> {
    const inputType = `${verb.charAt(0).toUpperCase()}${verb.slice(1)}Input`;
    const query = `mutation($input: ${inputType}!) { answer: ${verb}(input: $input) { ${fields} } }`;
    return (await this.server.graphql<{ answer: Answer }>(query, { input }, token)).answer;
  }

  async card(title: string, more: Partial<CardCreateInput> = {}): Promise<string> {
    const input = { board: this.board, title, ...more };
    return (await this.write<{ card: { id: string } }>('cardCreate', input, undefined, 'card { id }')).card.id;
  }

  /** Creates the cards "Card 0", "Card 1" and so on. */
  async cards(count: number, terms: (index: number) => object = () => ({})): Promise<void> {
    const nodes = Array.from({ length: count }, (_, index) => ({
      node: `n${String(index).padStart(3, '0')}`,
      title: `Card ${index}`,
      ...terms(index),
    }));
    await this.write('graphApply', { board: this.board, name: uniqueName('graph'), nodes });
  }

  async read<Card>(id: string, fields: string): Promise<Card> {
    return (await this.server.graphql<{ card: Card }>(`query($id: ID!) { card(id: $id) { ${fields} } }`, { id })).card;
  }

  async agent(more: Partial<MemberCreateInput> = {}): Promise<Agent> {
    const name = more.name ?? uniqueName('agent');
    await this.write('memberCreate', { runtime: 'codex', ...more, name });
    const { secret } = await this.write<{ secret: string }>('tokenCreate', { member: name }, undefined, 'secret');
    return { name, token: secret };
  }

  /** Claims a card, as a lane that has these repos, and returns the run's id. */
  async claim(card: string, agent: Agent, repos?: string[]): Promise<string> {
    const { anyAgent } = await this.read<{ anyAgent: boolean }>(card, 'anyAgent');
    return (
      await this.write<{ run: { id: string } }>('cardClaim', { card, repos, anyAgent }, agent.token, 'run { id }')
    ).run.id;
  }

  /** Runs a card as a lane with its repo would, and submits a change that passed its checks. */
  async submit(card: string, agent: Agent, repo: string, head: string, more: object): Promise<void> {
    const run = await this.claim(card, agent, [repo]);
    const checks = [{ name: 'tests', passed: true, seconds: 4, output: 'ok' }];
    const change = { card, run, base: 'a'.repeat(40), head: head.repeat(40), files, checks, ...more };
    await this.write('changeSubmit', change, agent.token);
  }

  /** Has an agent propose these cards for a goal. Returns their ids, in the order given. */
  async propose(
    goal: string,
    agent: Agent,
    nodes: { node: string; title: string }[],
    repos?: string[],
  ): Promise<string[]> {
    type Claim = { run: { id: string }; runToken: string };
    const claim = { card: goal, repos, anyAgent: true };
    const { run, runToken } = await this.write<Claim>('cardClaim', claim, agent.token, 'run { id } runToken');
    await this.write('graphApply', { name: 'plan', nodes }, runToken);
    const finish = { card: goal, run: run.id, outcome: 'DONE', result: 'The store comes first.', costUsd: 0.25 };
    await this.write('cardFinish', finish, agent.token);
    await this.stopLane(agent);
    type Goal = { goal: { cards: { card: { id: string; node: string } }[] } };
    const { cards } = (await this.read<Goal>(goal, 'goal { cards { card { id node } } }')).goal;
    return nodes.map(({ node }) => cards.find(({ card }) => card.node === node)?.card.id ?? '');
  }

  /** While an agent that took a card for any agent counts as running, later tests' new cards would be for any agent. */
  async stopLane(agent: Agent): Promise<void> {
    await this.server.graphql('mutation { laneStop }', {}, agent.token);
  }

  async loginPath(member = 'owner'): Promise<string> {
    return (await this.write<{ path: string }>('loginLinkCreate', { member }, undefined, 'path')).path;
  }

  /** Gives a browser the cookie of the owner, or of another person. */
  async signIn(context: BrowserContext, member?: string): Promise<void> {
    const secret = (await this.loginPath(member)).split('#')[1];
    const response = await context.request.post(`${this.server.url}/graphql`, {
      headers: { Origin: this.server.url },
      data: {
        query: 'mutation($secret: String!) { signInWithLink(input: { secret: $secret }) { __typename } }',
        variables: { secret },
      },
    });
    if ((await context.cookies()).length === 0) throw new Error(`Signing in set no cookie: ${await response.text()}`);
  }
}
