import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { chmod, mkdtemp, readFile, rm } from 'node:fs/promises';
import { createServer, type AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

/** The binary that `make build` writes. */
export const binary = join(import.meta.dirname, '../../bin/board');

const startLimitMs = 90_000;

interface Answer<Data> {
  data?: Data;
  errors?: { message: string; extensions?: { code?: string } }[];
}

async function freePort(): Promise<number> {
  const listener = createServer().listen(0, '127.0.0.1');
  await once(listener, 'listening');
  const { port } = listener.address() as AddressInfo;
  await once(listener.close(), 'close');
  return port;
}

/** A real `board serve` on a loopback port, with a private PostgreSQL in a temporary folder. */
export class BoardServer {
  /** Everything that the server has printed. */
  output = '';
  ownerToken = '';
  readonly url: string;
  readonly dataDir: string;
  private process?: ChildProcess;

  private constructor(
    private readonly folder: string,
    readonly port: number,
    private readonly settings: Record<string, string>,
  ) {
    this.url = `http://127.0.0.1:${port}`;
    this.dataDir = join(folder, 'data');
  }

  /** Starts a server on an empty database. `settings` are its environment variables. */
  static async create(settings: Record<string, string> = {}): Promise<BoardServer> {
    const folder = await mkdtemp(join(tmpdir(), 'board-e2e-'));
    // Under root, PostgreSQL runs as another user, who has to pass through this folder.
    await chmod(folder, 0o711);
    const server = new BoardServer(folder, await freePort(), settings);
    try {
      await server.start();
    } catch (error) {
      await server.destroy();
      throw error;
    }
    return server;
  }

  /** An environment in which `board` reaches this server and nothing that the developer has configured. */
  get env(): NodeJS.ProcessEnv {
    const inherited = Object.entries(process.env).filter(([name]) => !/^(BOARD_|ORG_|SB_ORG_|DATABASE_URL)/.test(name));
    const own = { BOARD_DATA_DIR: this.dataDir, XDG_CONFIG_HOME: join(this.folder, 'config') };
    return { ...Object.fromEntries(inherited), ...own, ...this.settings };
  }

  /** Starts the server, or starts it again on the same port and data, and waits until it is ready. */
  async start(): Promise<void> {
    const child = spawn(binary, ['serve', '--listen', `127.0.0.1:${this.port}`], { env: this.env });
    await once(child, 'spawn');
    this.process = child;
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding('utf8').on('data', (text: string) => (this.output += text));
    }
    const deadline = Date.now() + startLimitMs;
    while (!(await this.ready())) {
      if (child.exitCode !== null || Date.now() > deadline)
        throw new Error(`board serve did not start:\n${this.output}`);
      await sleep(50);
    }
  }

  private async ready(): Promise<boolean> {
    try {
      if (!(await fetch(`${this.url}/readyz`)).ok) return false;
      this.ownerToken = (await readFile(join(this.dataDir, 'owner.token'), 'utf8')).trim();
      return true;
    } catch {
      return false;
    }
  }

  async stop(): Promise<void> {
    const child = this.process;
    if (!child || child.exitCode !== null || child.signalCode !== null) return;
    child.kill('SIGTERM');
    await once(child, 'exit');
  }

  async restart(): Promise<void> {
    await this.stop();
    await this.start();
  }

  async destroy(): Promise<void> {
    await this.stop();
    await rm(this.folder, { recursive: true, force: true });
  }

  /** Runs an operation, as the owner unless `token` is given. Any error throws. */
  async graphql<Data>(query: string, variables: object = {}, token = this.ownerToken): Promise<Data> {
    const response = await fetch(`${this.url}/graphql`, {
      method: 'POST',
      headers: { 'Content-Type': 'application/json', Authorization: `Bearer ${token}` },
      body: JSON.stringify({ query, variables }),
    });
    const { data, errors } = (await response.json()) as Answer<Data>;
    if (errors || !data) throw new Error(`${query}\n${JSON.stringify(errors)}`);
    return data;
  }
}
