import type { Locator, Page } from '@playwright/test';
import { expect, test as base } from '../fixtures';
import { Scene } from './scene';

export { expect };

/** Gives a test `scene`, with its browser signed in. It fails the test if a page throws or breaks its policy. */
export const test = base.extend<{ scene: Scene }>({
  baseURL: ({ server }, use) => use(server.url),
  scene: async ({ server, context }, use) => {
    const faults: string[] = [];
    context.on('weberror', (error) => faults.push(error.error().message));
    context.on('console', (message) => {
      if (message.text().includes('Content Security Policy')) faults.push(message.text().slice(0, 300));
    });
    const scene = await Scene.create(server);
    await scene.signIn(context);
    await use(scene);
    expect(faults).toEqual([]);
  },
});

export const phone = { viewport: { width: 390, height: 844 }, hasTouch: true, isMobile: true };

export const column = (page: Page, name: string) => page.getByRole('main').getByRole('list', { name, exact: true });

/** The area of a column that takes drops. */
export const cell = (page: Page, name: string) => page.locator(`.cell:has(> [aria-label="${name}"])`);

export const titles = (page: Page, name: string) => cell(page, name).locator('.tile-title');

export const tile = (page: Page, id: string) => page.locator(`[data-card="${id}"] > a`);

export const panel = (page: Page) => page.getByRole('complementary', { name: 'Card' });

export const button = (within: Page | Locator, name: string | RegExp) =>
  within.getByRole('button', { name, exact: true });

export const connection = (page: Page) => page.getByRole('status', { name: 'Connection' });

/** Opens a page and waits until it follows the feed. */
export async function open(page: Page, path: string): Promise<void> {
  await page.goto(path);
  await expect(connection(page)).toHaveText('Live');
}

/** Goes to one of the pages under More. */
export async function goTo(page: Page, name: string): Promise<void> {
  await button(page, 'More').click();
  await page.getByRole('navigation', { name: 'More pages' }).getByRole('link', { name }).click();
}

/** Chooses from the list that a command has opened. */
export async function pick(page: Page, name: string): Promise<void> {
  await page.getByRole('dialog').getByRole('combobox').fill(name);
  await expect(page.getByRole('dialog').getByRole('option', { selected: true })).toContainText(name);
  await page.keyboard.press('Enter');
}

/** Fills the open dialog's fields by label, presses its button, and waits for it to go. */
export async function submit(page: Page, action: string, fields: Record<string, string> = {}): Promise<void> {
  const dialog = page.getByRole('dialog');
  for (const [label, value] of Object.entries(fields)) {
    const field = dialog.getByLabel(label, { exact: true });
    if (await field.evaluate((element) => element instanceof HTMLSelectElement)) await field.selectOption(value);
    else await field.fill(value);
  }
  await button(dialog, action).click();
  await expect(button(dialog, action)).toBeHidden();
}

export async function centre(target: Locator): Promise<{ x: number; y: number }> {
  await expect(target).toBeVisible();
  const box = await target.boundingBox();
  if (!box) throw new Error('The element is not drawn');
  return { x: box.x + box.width / 2, y: box.y + box.height / 2 };
}

/** Collects the names of the operations that a page sends over HTTP. */
export function operationsOf(page: Page): string[] {
  const names: string[] = [];
  page.on('request', (request) => {
    const name = /(?:query|mutation) (\w+)/.exec(request.postData() ?? '')?.[1];
    if (name) names.push(name);
  });
  return names;
}

/** Gives each of a page's requests 300 ms of latency. */
export async function slowLine(page: Page): Promise<void> {
  await page.route('/graphql', async (route) => {
    await new Promise((resolve) => setTimeout(resolve, 300));
    await route.continue();
  });
}

/** Holds back the requests that have these words, until the returned function is called. */
export async function hold(page: Page, words: string): Promise<() => void> {
  let release = () => undefined as unknown;
  const held = new Promise((resolve) => (release = () => resolve(null)));
  await page.route('/graphql', async (route) => {
    if (route.request().postData()?.includes(words)) await held;
    await route.continue();
  });
  return release;
}

/** Declares some tests twice: for a desktop, and for a phone. */
export function atBothWidths(declare: () => void): void {
  for (const [name, options] of Object.entries({ desk: {}, phone })) {
    test.describe(`at a ${name}`, () => {
      test.use(options);
      declare();
    });
  }
}
