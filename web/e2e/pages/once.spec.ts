import type { Locator, Page } from '@playwright/test';
import { dragTo } from './dragging';
import {
  atBothWidths,
  button,
  centre,
  expect,
  open,
  panel,
  pick,
  slowLine,
  submit,
  test,
  tile,
  titles,
} from './fixtures';
import { uniqueName } from './scene';

/** A stall must not turn a double tap into two single ones, so the page's timers of 450 ms wait for the second tap. */
const keepTapsTogether = (page: Page) =>
  page.addInitScript(() => {
    const start = window.setTimeout.bind(window);
    const afterTaps = (run: () => void) => ('tapping' in document.body.dataset ? start(afterTaps, 20, run) : run());
    const later = (run: () => void, ms?: number, ...args: unknown[]) =>
      ms === 450 ? start(afterTaps, ms, run) : start(run, ms, ...args);
    Object.assign(window, { setTimeout: later });
  });

/** Taps one spot twice: at once, or as soon as the answer has changed what is there. */
async function tapTwice(page: Page, target: Locator, late: boolean) {
  await target.hover();
  await expect(page.locator('[data-moved]')).toHaveCount(0);
  const { x, y } = await centre(target);
  const tap = () => (page.viewportSize()?.width === 390 ? page.touchscreen.tap(x, y) : page.mouse.click(x, y));
  const answered = page.waitForResponse((response) => response.request().postData()?.includes('mutation') ?? false);
  const toggleTapping = () => page.evaluate(() => document.body.toggleAttribute('data-tapping'));
  await toggleTapping();
  await tap();
  if (late) await answered;
  await tap();
  await toggleTapping();
  await answered;
  await expect(page.locator('.shield')).toHaveCount(0);
}

atBothWidths(() => {
  test('every button that writes does so once when it is tapped twice, and sends its key', async ({ page, scene }) => {
    test.slow();
    const { board } = scene;
    const [agent, project, team] = [await scene.agent(), uniqueName('plan'), uniqueName('team')];
    await scene.write('projectCreate', { slug: project, name: project });
    await scene.write('featureCreate', { project, slug: 'part', name: project });
    await scene.write('teamCreate', { slug: team, name: team });
    const two = async (title: string, terms: object) => [
      await scene.card(title, terms),
      await scene.card(title, terms),
    ];
    await two('Approve me', { status: 'BLOCKED' });
    await two('Accept me', { status: 'TRIAGE', priority: 1 });
    for (const card of await two('Mine', {})) await scene.write('cardMove', { card, status: 'RUNNING' });
    const [held = '', running = ''] = await two('Held', { status: 'BLOCKED' });
    await scene.write('cardMove', { card: running, status: 'READY' });
    await scene.claim(running, agent);
    const card = await scene.card('Linked', { deps: [held, running], shipNow: true });
    for (const question of ['One?', 'Two?']) await scene.write('cardAsk', { card, question, options: ['Yes'] });

    const writes: string[] = [];
    page.on('request', (request) => {
      const { query, variables } = (request.postDataJSON() ?? {}) as { query?: string; variables: { input: object } };
      const name = /mutation (\w+)/.exec(query ?? '')?.[1];
      if (name) writes.push('idempotencyKey' in variables.input ? name : `${name}, with no key`);
    });
    await slowLine(page);
    await keepTapsTogether(page);
    const dialog = page.getByRole('dialog');
    const press = (name: string | RegExp, within: Page | Locator = page) => button(within, name).first().click();
    const fill = (label: string, text: string) => page.getByLabel(label, { exact: true }).fill(text);
    const form =
      (opener: string, fields: Record<string, string> = {}) =>
      async () => {
        await press(opener);
        for (const [label, text] of Object.entries(fields)) await fill(label, text);
      };
    const item = page.getByRole('listitem').filter({ hasText: board });
    const row = page.getByRole('listitem').filter({ hasText: agent.name });
    const steps: [path: string, write: string, target: Locator, prepare?: () => Promise<unknown>][] = [
      ['/inbox', 'InboxResolve', button(item, /^Approve/)],
      [`/work?board=${board}`, 'CardMove', button(page, 'Complete')],
      [`/stuck?board=${board}`, 'CardMove', button(page, 'Accept')],
      [scene.path(held), 'CardMove', button(panel(page), 'Approve')],
      ['', 'CardMove', button(panel(page), 'Start')],
      ['', 'CardFinish', button(dialog, 'Finish'), form('Finish…')],
      ['', 'CardMove', button(panel(page), 'Reopen')],
      ['', 'CardUndo', button(page, 'Undo')],
      [scene.path(running), 'CardMove', button(dialog, 'Stop'), form('Stop')],
      ['', 'CardMove', button(panel(page), 'Unblock')],
      [scene.path(card), 'CardAnswer', button(page, 'Yes')],
      ['', 'CardUnlink', button(page, /^Unlink/)],
      ['', 'CardFlags', panel(page).getByRole('checkbox', { name: 'Ship now' })],
      ['', 'CardsUpdate', dialog.getByRole('option', { name: agent.name }), () => press(/^Assignee:/)],
      ['', 'CardComment', button(page, 'Comment'), () => fill('Write a comment', 'Once')],
      ['', 'CommentDelete', button(dialog, 'Delete'), form('Delete this comment?')],
      ['', 'CardAsk', button(dialog, 'Send'), form('Ask…', { Question: 'Three?' })],
      ['', 'CardUpdate', button(page, 'Save'), form('Edit the title', { Title: 'Renamed' })],
      ['', 'CardCreate', button(dialog, 'Create card'), form('New card', { Title: 'New' })],
      [`/settings?board=${board}`, 'LabelCreate', button(dialog, 'Save'), form('New label', { Name: 'bug' })],
      [
        '/projects',
        'FeatureVerify',
        button(dialog, 'Record'),
        async () => {
          await page.getByRole('region', { name: project }).locator('.feature-head').click();
          await press('Record a check');
        },
      ],
      ['', 'ProjectCreate', button(dialog, 'Save'), form('New project', { Name: uniqueName('plan') })],
      ['/team', 'MemberPause', button(row, 'Pause')],
      ['', 'MemberResume', button(row, 'Resume')],
      ['/team/boards', 'BoardPause', button(item, 'Pause')],
      ['', 'BoardResume', button(item, 'Resume')],
      [`/team/channels?channel=${team}`, 'MessagePost', button(page, 'Post'), () => fill('Write to the team', 'Once')],
    ];
    for (const [index, [path, write, target, prepare]] of steps.entries()) {
      if (path) await open(page, path);
      await prepare?.();
      await tapTwice(page, target.first(), index % 2 === 0);
      expect(writes.splice(0), `step ${index}`).toEqual([write]);
      await expect(dialog).toHaveCount(0);
    }
  });

  test('a card that was claimed after it was seen is not moved, and one that was only renamed is', async ({
    page,
    scene,
  }) => {
    const agent = await scene.agent();
    const [taken, renamed] = [await scene.card('Taken', { assignee: agent.name }), await scene.card('Old name')];
    for (const [card, change] of [
      [renamed, () => scene.write('cardUpdate', { card: renamed, title: 'New name' })],
      [taken, () => scene.claim(taken, agent)],
    ] as const) {
      await open(page, scene.path(card));
      await button(page, 'Status: Ready').click();
      await change();
      await pick(page, 'Done');
      await expect(page.locator('.toast')).toBeVisible();
    }
    await expect(page.getByRole('alert')).toContainText(`${agent.name} started it`);
    expect([await scene.read(taken, 'status'), await scene.read(renamed, 'status')]).toEqual([
      { status: 'RUNNING' },
      { status: 'DONE' },
    ]);
  });

  test('archiving is undone, and the card is as it was without a moment in the queue', async ({ page, scene }) => {
    const card = await scene.card('Held');
    await scene.write('cardMove', { card, status: 'BLOCKED', note: 'No key', blockKind: 'MISSING_INPUT' });
    await open(page, scene.path(card));
    await button(page, 'Status: Blocked').click();
    await pick(page, 'Archived');
    await button(page, 'Undo').click();
    await expect(page.getByText('Undone.')).toBeVisible();
    expect(await scene.read(card, 'status blockKind blockReason')).toEqual({
      status: 'BLOCKED',
      blockKind: 'MISSING_INPUT',
      blockReason: 'No key',
    });
  });
});

test('Ctrl Z takes back the last write, each card to its own, and never one before it', async ({ page, scene }) => {
  const agent = await scene.agent();
  const cards = [await scene.card('Hers', { assignee: agent.name }), await scene.card('Free')];
  const read = () => Promise.all(cards.map((card) => scene.read(card, 'assignee { name }')));
  const before = await read();
  await open(page, scene.path());
  for (const card of cards) await tile(page, card).click({ modifiers: ['Shift'] });
  const give = async () => {
    await page.keyboard.press('a');
    await pick(page, 'owner');
    await expect(page.getByText('Gave 2 cards')).toBeVisible();
  };
  await give();
  await page.keyboard.press('ControlOrMeta+z');
  await expect(page.getByText('2 cards are as they were')).toBeVisible();
  expect(await read()).toEqual(before);

  await expect(tile(page, cards[0] ?? '')).toContainText(agent.name);
  await give();
  await page.keyboard.press('c');
  await submit(page, 'Create card', { Title: 'New' });
  await page.keyboard.press('ControlOrMeta+z');
  await expect(page.getByText('nothing that can be undone')).toBeVisible();
  expect(await read()).not.toEqual(before);
});

test('Undo is offered only until an agent takes the card', async ({ page, scene }) => {
  const agent = await scene.agent();
  const card = await scene.card('Held', { assignee: agent.name, status: 'TRIAGE' });
  await open(page, scene.path(card));
  await button(page, 'Accept').click();
  await expect(button(page, 'Undo')).toBeVisible();
  await scene.claim(card, agent);
  await expect(page.locator('.toast:not(:has-text("Undo"))')).toContainText('“Held” went to Ready');
});

test('a selection holds only the cards that are shown', async ({ page, scene }) => {
  const cards = [await scene.card('Apple'), await scene.card('Pear')];
  await open(page, scene.path());
  for (const card of cards) await tile(page, card).click({ modifiers: ['Shift'] });
  await scene.write('cardMove', { card: cards[0], status: 'ARCHIVED' });
  await expect(page.getByRole('group', { name: 'Selection' })).toContainText('1 selected');
  await button(page.getByRole('heading'), 'Ready 1').click();
  await expect(page.getByRole('group', { name: 'Selection' })).toBeHidden();
  await button(page.getByRole('heading'), 'Ready 1').click();
  await tile(page, cards[1] ?? '').click({ modifiers: ['Shift'] });
  await page.getByLabel('Filter by text').fill('plum');
  await expect(page.getByRole('group', { name: 'Selection' })).toBeHidden();
});

test('dragging or archiving a running card asks first', async ({ page, scene }) => {
  const agent = await scene.agent();
  const card = await scene.card('Busy', { assignee: agent.name });
  await scene.claim(card, agent);
  await open(page, scene.path());
  await tile(page, card).focus();
  await page.keyboard.press('e');
  await expect(page.getByRole('dialog')).toContainText(`cancels the run of ${agent.name}`);
  await button(page, 'Cancel').click();
  await dragTo(page, card, 'Done');
  expect(await scene.read(card, 'status')).toEqual({ status: 'RUNNING' });
  await submit(page, 'Move');
  await expect(titles(page, 'Done')).toHaveText(['Busy']);
});
