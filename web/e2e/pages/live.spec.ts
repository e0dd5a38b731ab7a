import { button, connection, expect, open, operationsOf, panel, phone, test, tile, titles } from './fixtures';
import { Proxy } from './proxy';

test('an agent’s work shows in two open tabs, and no board is read again', async ({ page, context, scene }) => {
  const agent = await scene.agent();
  const card = await scene.card('Dig', { assignee: agent.name });
  const slow = await scene.card('Order seed');
  const waiting = await scene.card('Plant', { deps: [card, slow] });
  const tabs = [page, await context.newPage()];
  for (const tab of tabs) {
    await open(tab, scene.path());
    await expect(tile(tab, waiting)).toContainText('Dig');
  }
  const sent = tabs.map(operationsOf);

  const run = await scene.claim(card, agent);
  for (const tab of tabs) await expect(titles(tab, 'Running')).toHaveText(['Dig']);
  await scene.write('cardHeartbeat', { card, run, tokens: 1200 }, agent.token);
  for (const tab of tabs)
    await expect(tile(tab, card)).toContainText(new RegExp(`${agent.name}.*Running \\d+[sm] · 1.2K tokens`));
  await scene.write('cardFinish', { card, run, outcome: 'DONE' }, agent.token);
  for (const tab of tabs) {
    await expect(titles(tab, 'Done')).toHaveText(['Dig']);
    await expect(tile(tab, waiting)).toContainText('Order seed');
  }
  // These read the waiting card, the roster and the top bar's count.
  const expected = ['OneTile', 'Workspace', 'InboxCount'];
  expect(sent.flat().filter((name) => !expected.includes(name))).toEqual([]);
});

test.describe('on a phone behind a proxy', () => {
  test.use(phone);

  test('a tab that slept through 100 changes and a restart catches up, and keeps a half-typed comment', async ({
    page,
    context,
    scene,
  }) => {
    const proxy = await Proxy.create(scene.server.port);
    const card = await scene.card('Before the nap');
    await page.clock.install();
    await open(page, proxy.url + scene.path(card));
    await expect(tile(page, card)).toBeAttached();
    await page.getByLabel('Write a comment').fill('Half a thou');
    const sent = operationsOf(page);
    let loads = 0;
    page.on('load', () => loads++);

    const browser = await context.newCDPSession(page);
    await browser.send('Page.setWebLifecycleState', { state: 'frozen' });
    proxy.silence();
    await scene.cards(98);
    await scene.server.restart();
    await scene.write('cardUpdate', { card, title: 'After the nap' });
    await scene.write('cardComment', { card, body: 'While you slept' });
    await browser.send('Page.setWebLifecycleState', { state: 'active' });

    // The socket died without a word, so it takes an unanswered ping to find out.
    await page.clock.fastForward(16_000);
    await page.clock.fastForward(11_000);
    await expect(panel(page)).toContainText('After the nap');
    await expect(panel(page)).toContainText('While you slept');
    await expect(page.getByLabel('Write a comment')).toHaveValue('Half a thou');
    await button(page, 'Close the card').click();
    await expect(button(page.getByRole('navigation'), 'Ready 99')).toBeVisible();
    expect([loads, sent.includes('Snapshot')]).toEqual([0, false]);
    proxy.close();
  });

  test('an idle socket is pinged within 30 seconds, and a dropped one shows and resumes', async ({ page, scene }) => {
    const proxy = await Proxy.create(scene.server.port);
    await scene.card('Before');
    const frames: string[] = [];
    page.on('websocket', (socket) => socket.on('framesent', ({ payload }) => frames.push(String(payload))));
    await page.clock.install();
    await open(page, proxy.url + scene.path());
    await expect(titles(page, 'Ready')).toHaveCount(1);
    await page.clock.fastForward(20_000);
    await expect.poll(() => frames, { timeout: 9000 }).toContain('{"type":"ping"}');

    await page.clock.pauseAt(await page.evaluate(() => Date.now() + 5000));
    proxy.drop();
    await expect(connection(page)).toHaveText('Reconnecting…');
    await scene.card('During');
    await page.clock.resume();
    await expect(connection(page)).toHaveText('Live');
    await expect(titles(page, 'Ready')).toHaveText(['Before', 'During']);
    proxy.close();
  });
});
