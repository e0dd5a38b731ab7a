import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';

/** A loopback proxy in front of a test's server, which fails in the ways that real networks do. */
export class Proxy {
  private readonly sockets = new Set<Socket>();
  private readonly websockets = new Set<Socket>();
  private readonly listener;

  private constructor(port: number) {
    this.listener = createServer((browser) => {
      const server = connect(port, '127.0.0.1');
      browser.on('data', (request) => {
        if (request.includes('Upgrade: websocket')) this.websockets.add(browser).add(server);
      });
      for (const [from, to] of [
        [browser, server],
        [server, browser],
      ] as const) {
        this.sockets.add(from);
        from.pipe(to);
        from.on('error', () => to.destroy());
      }
    });
  }

  static async create(port: number): Promise<Proxy> {
    const proxy = new Proxy(port);
    await once(proxy.listener.listen(0, '127.0.0.1'), 'listening');
    return proxy;
  }

  get url(): string {
    return `http://127.0.0.1:${(this.listener.address() as AddressInfo).port}`;
  }

  /** The open websockets carry nothing more, and neither end is told. */
  silence(): void {
    for (const socket of this.websockets)
      socket
        .unpipe()
        .removeAllListeners('error')
        .on('error', () => undefined)
        .resume();
  }

  /** Closes every open connection. */
  drop(): void {
    for (const socket of this.sockets) socket.destroy();
  }

  close(): void {
    this.drop();
    this.listener.close();
  }
}
