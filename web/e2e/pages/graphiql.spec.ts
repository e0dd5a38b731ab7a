import type { Page } from '@playwright/test';
import { expect, test } from './fixtures';
import type { Scene } from './scene';

async function runExample(page: Page, name: string) {
  await page.getByRole('button', { name: /choose operation/i }).click();
  await page.getByRole('menuitemradio', { name }).click();
  await page.getByRole('button', { name: 'Run operation' }).click();
}

/** The subscription starts at a moment that the page does not show, so changes are made until one arrives. */
async function expectFeed(page: Page, scene: Scene) {
  await runExample(page, 'Follow');
  await expect(async () => {
    await scene.card('Seen in GraphiQL');
    await expect(page.locator('.result-window')).toContainText('Seen in GraphiQL', { timeout: 1000 });
  }).toPass();
}

test('GraphiQL follows the feed with the page’s sign-in, and loads nothing from elsewhere', async ({ page, scene }) => {
  const origins = new Set<string>();
  page.on('request', (request) => origins.add(new URL(request.url()).origin));
  await page.goto('/graphiql');
  await expectFeed(page, scene);
  expect([...origins]).toEqual([scene.server.url]);
});

test('GraphiQL queries and subscribes with a bearer token in its headers', async ({ page, context, scene }) => {
  const agent = await scene.agent();
  await context.clearCookies();
  await page.goto('/graphiql');

  await page.locator('.graphiql-editor-tool .monaco-editor:visible').click();
  await context.grantPermissions(['clipboard-read', 'clipboard-write']);
  await page.evaluate(
    (text) => navigator.clipboard.writeText(text),
    JSON.stringify({ Authorization: `Bearer ${agent.token}` }),
  );
  await page.keyboard.press('ControlOrMeta+v');
  await runExample(page, 'Queue');
  await expect(page.locator('.result-window')).toContainText(agent.name);
  await expectFeed(page, scene);

  const kept = JSON.stringify((await context.storageState({ indexedDB: true })).origins);
  for (const secret of [agent.token, agent.name, 'Seen in GraphiQL']) expect(kept).not.toContain(secret);
});
