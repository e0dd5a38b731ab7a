// Measures the Board page against two servers, one with 100 cards and one with 10,000, while 20 workers
// heartbeat on each. Loads alternate between the two, so that a busy machine slows both alike.
// It needs `make build` and psql.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { loadavg } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { chromium, type Browser, type Page } from '@playwright/test';
import { launchOptions } from '../e2e/chromium';
import { Scene } from '../e2e/pages/scene';
import { BoardServer } from '../e2e/server';

const sizes = [100, 10_000];
const workers = 20;
const loads = 15;
/** Over a minute, so that every run's heartbeats make at least one event. */
const watchMs = 65_000;

const ended = new AbortController();
const heartbeating: Promise<void>[] = [];
let heartbeats = 0;

async function seed(server: BoardServer, cards: number): Promise<Scene> {
  const scene = await Scene.create(server);
  const agents = await Promise.all(Array.from({ length: workers }, (_, n) => scene.agent({ name: `worker-${n}` })));
  const database = readFileSync(join(server.dataDir, 'database.url'), 'utf8').trim();
  const variables = ['ON_ERROR_STOP=1', `board=${scene.board}`, `cards=${cards - workers}`].flatMap((set) => [
    '-v',
    set,
  ]);
  execFileSync('psql', ['-Xq', ...variables, '-f', join(import.meta.dirname, 'bench-seed.sql'), database]);

  for (const agent of agents) {
    const card = await scene.card(`The work of ${agent.name}`, { assignee: agent.name });
    const run = await scene.claim(card, agent);
    const work = async () => {
      for (let tokens = 100; !ended.signal.aborted; tokens += 100) {
        await scene.write('cardHeartbeat', { card, run, tokens }, agent.token);
        heartbeats++;
        await sleep(1000);
      }
    };
    heartbeating.push(work());
  }
  return scene;
}

/** The page's own clock, at the first frame after one that showed an element. */
function shownAt(page: Page, selector: string): Promise<number> {
  return page.evaluate(async (wanted) => {
    while (!document.querySelector(wanted)) await new Promise(requestAnimationFrame);
    await new Promise(requestAnimationFrame);
    await new Promise(requestAnimationFrame);
    return performance.now();
  }, selector);
}

/** A signed-in tab with an empty cache. */
async function newTab(browser: Browser, scene: Scene): Promise<Page> {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  await scene.signIn(page.context());
  return page;
}

async function timeVisit(browser: Browser, scene: Scene): Promise<{ board: number; card: number }> {
  const page = await newTab(browser, scene);
  await page.goto(scene.server.url + scene.path(), { waitUntil: 'commit' });
  const board = await shownAt(page, '.tile');
  // The panel's script is fetched a moment after the board is shown, as it would be before a person clicks.
  await sleep(1500);
  const clickedAt = await page
    .locator('.tile a')
    .first()
    .evaluate((link: HTMLElement) => {
      const now = performance.now();
      link.click();
      return now;
    });
  const card = (await shownAt(page, '.panel h2')) - clickedAt;
  await page.close();
  return { board, card };
}

async function watch(browser: Browser, scene: Scene) {
  const page = await newTab(browser, scene);
  const seen = { events: 0, requests: [] as string[] };
  page.on('websocket', (socket) =>
    socket.on('framereceived', ({ payload }) => {
      if (/"heartbeat".*"currentRun"/.test(String(payload))) seen.events++;
    }),
  );
  await page.goto(scene.server.url + scene.path());
  await shownAt(page, '.tile');
  page.on('request', (request) => seen.requests.push(...(/(?<=query )\w+/.exec(request.postData() ?? '') ?? [])));
  const before = heartbeats;
  await sleep(watchMs);
  return { ...seen, heartbeats: Math.round((heartbeats - before) / sizes.length) };
}

const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1] ?? NaN;

const servers: BoardServer[] = [];
const browser = await chromium.launch(launchOptions);
try {
  const boards: { scene: Scene; visits: { board: number; card: number }[] }[] = [];
  for (const size of sizes) {
    const server = await BoardServer.create();
    servers.push(server);
    boards.push({ scene: await seed(server, size), visits: [] });
  }
  for (let load = 0; load < loads; load++) {
    for (const { scene, visits } of load % 2 ? boards : boards.toReversed())
      visits.push(await timeVisit(browser, scene));
  }

  console.log(`Medians of ${loads} loads, at a load average of ${loadavg()[0]?.toFixed(1) ?? '?'}:`);
  for (const [name, step] of [
    ['Board shown', 'board'],
    ['Card opened', 'card'],
  ] as const) {
    const [small = NaN, large = NaN] = boards.map(({ visits }) => median(visits.map((visit) => visit[step])));
    console.log(
      `${name}: ${small.toFixed(0)} ms with 100 cards, ${large.toFixed(0)} ms with 10,000: ${(large / small).toFixed(2)}×`,
    );
  }
  for (const { scene } of boards.slice(-1))
    console.log(`In ${watchMs / 1000} s on the large board:`, await watch(browser, scene));
} finally {
  ended.abort();
  await Promise.allSettled(heartbeating);
  await browser.close();
  for (const server of servers) await server.destroy();
}
