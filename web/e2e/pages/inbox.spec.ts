import AxeBuilder from '@axe-core/playwright';
import type { Page } from '@playwright/test';
import { button, expect, goTo, open, panel, phone, submit, test as base } from './fixtures';
import type { Agent, Scene } from './scene';

const test = base.extend<{ agent: Agent }>({
  agent: async ({ scene }, use) => {
    await scene.beAlone();
    await use(await scene.agent());
  },
});

const item = (page: Page, title: string) =>
  page.getByRole('list', { name: 'Inbox' }).getByRole('listitem').filter({ hasText: title });

async function stopped(scene: Scene, agent: Agent, title: string, report: object): Promise<string> {
  const card = await scene.card(title, { assignee: agent.name });
  await scene.write('cardFinish', { card, run: await scene.claim(card, agent), ...report }, agent.token);
  return card;
}

test.describe('on a phone', () => {
  test.use(phone);

  test('a question asked while nobody looks is on the first screen, and one tap reaches the next run', async ({
    page,
    scene,
    agent,
  }) => {
    const card = await scene.card('Fix the cart total', { assignee: agent.name });
    const claim = () =>
      scene.write<{ runToken: string; context: string }>(
        'cardClaim',
        { board: scene.board },
        agent.token,
        'runToken context',
      );
    const question = { card, question: 'Which currency do we round in?', options: ['Euros', 'Dollars'], block: true };
    await scene.write('cardAsk', question, (await claim()).runToken);

    await open(page, '/');
    await expect(page).toHaveTitle('(1) Inbox · Board');
    await expect(item(page, 'Fix the cart total')).toContainText(question.question);
    await expect(button(page, 'Euros')).toBeInViewport({ ratio: 1 });
    await button(page, 'Euros').tap();

    await expect(page.getByRole('heading', { name: 'Nothing needs you' })).toBeVisible();
    await expect(page).toHaveTitle('Inbox · Board');
    expect(await scene.read(card, 'status commentCount')).toEqual({ status: 'READY', commentCount: 1 });
    expect((await claim()).context).toMatch(/owner answered .*\n> Euros/);

    await page.getByRole('link', { name: 'Board', exact: true }).tap();
    await expect(page).toHaveURL(/\/\?board=/);
  });

  test('approvals, reviews and stopped cards are dealt with in place', async ({ page, scene, agent }) => {
    const held = await scene.card('Drop the old table', { status: 'BLOCKED' });
    const failed = await stopped(scene, agent, 'Deploy', { outcome: 'FAILED', result: 'No such host', fatal: true });
    const spent = await stopped(scene, agent, 'Survey', { outcome: 'BUDGET' });
    const good = await stopped(scene, agent, 'Good work', { outcome: 'DONE', result: 'All green', reviewer: 'owner' });
    const poor = await stopped(scene, agent, 'Poor work', { outcome: 'DONE', result: 'Untested', reviewer: 'owner' });
    await scene.write('attentionRaise', { card: held, reason: 'Invoices read it' }, agent.token);
    await open(page, '/inbox');
    await expect(page).toHaveTitle('(6) Inbox · Board');
    expect((await new AxeBuilder({ page }).analyze()).violations).toEqual([]);
    expect(await page.getByRole('main').evaluate((main) => main.scrollWidth)).toBe(390);

    // The list moves up as an item leaves, so the next tap waits for that.
    const left = (count: number) =>
      expect(page.getByRole('list', { name: 'Inbox' }).getByRole('listitem')).toHaveCount(count);
    await page.getByLabel('What came of it').fill('Not since May');
    await button(page, 'Clear').tap();
    await left(5);
    await button(item(page, 'Drop the old table'), 'Approve and let it run').tap();
    await left(4);
    await item(page, 'No such host').getByRole('textbox').fill('The host is back');
    await button(page, 'Try again').tap();
    await left(3);
    await button(item(page, 'Survey'), 'Archive').tap();
    await left(2);
    await button(item(page, 'Good work'), 'Approve as done').tap();
    await left(1);
    await button(item(page, 'Poor work'), 'Request changes').tap();
    await expect(item(page, 'Poor work').getByRole('alert')).toHaveText('Note must not be blank, to request changes');
    await item(page, 'Poor work').getByRole('textbox').fill('Add a test');
    await button(item(page, 'Poor work'), 'Request changes').tap();

    await expect(page).toHaveTitle('Inbox · Board');
    const cards = await Promise.all(
      [held, failed, spent, good, poor].map((id) =>
        scene.read<{ status: string; context: string }>(id, 'status context'),
      ),
    );
    expect(cards.map(({ status }) => status)).toEqual(['READY', 'READY', 'ARCHIVED', 'DONE', 'READY']);
    expect(cards[1]?.context).toContain('The host is back');
    expect(cards[4]?.context).toContain('Add a test');
  });
});

test('on request, what enters the inbox is announced once, and counted on every page', async ({
  page,
  context,
  scene,
  agent,
}) => {
  // The browser's own Notification still runs; this only records what it was given.
  const announced: string[] = [];
  await context.grantPermissions(['notifications']);
  await page.exposeFunction('announce', (title: string) => announced.push(title));
  await page.addInitScript(`window.Notification = new Proxy(Notification, {
    construct(real, args) { announce(args[0]); return new real(...args); },
  });`);
  const card = await scene.card('Pick a name');
  await scene.write('attentionRaise', { card, reason: 'Old news' }, agent.token);
  await open(page, '/inbox');
  const listed = page.waitForResponse((response) => response.request().postData()?.includes('InboxNews') ?? false);
  await button(page, 'Notify me').click();
  await listed;
  await goTo(page, 'Stats');

  await scene.write('cardAsk', { card, question: 'Short or long?' }, agent.token);
  await expect(page).toHaveTitle(/^\(2\) /);
  await expect(page.getByRole('link', { name: /^Inbox/ })).toHaveText('Inbox2');
  await scene.card('Needs a yes', { status: 'BLOCKED' });
  await expect
    .poll(() => announced)
    .toEqual(['Notifications are on', 'Question: Pick a name', 'Approval: Needs a yes']);
});

test('a question is asked and answered in the panel', async ({ page, scene }) => {
  const card = await scene.card('Choose a font');
  await open(page, scene.path(card));
  await button(panel(page), 'Ask…').click();
  await page.getByLabel('Block the card until it is answered').check();
  await submit(page, 'Send', { Question: 'Serif or sans?' });
  await expect(button(panel(page), 'Status: Blocked')).toBeVisible();
  await page.getByLabel('Your answer').fill('Sans');
  await page.keyboard.press('Control+Enter');
  await expect(button(panel(page), 'Status: Ready')).toBeVisible();
  await expect(page.getByRole('list', { name: 'Comments' })).toContainText('Sans');
});

test('a decision that comes second is refused, and says who was first', async ({ page, scene, agent }) => {
  const card = await scene.card('Drop the table', { assignee: agent.name, status: 'BLOCKED' });
  await page.routeWebSocket('**/graphql', () => undefined); // The page hears nothing, as on a bad line.
  await page.goto('/inbox');
  await expect(item(page, 'Drop the table')).toBeVisible();
  await scene.write('cardMove', { card, status: 'READY' });
  await scene.claim(card, agent);

  await button(page, 'Approve and let it run').click();
  await expect(page.getByRole('alert').first()).toContainText('got there first');
  await expect(page.getByText('Nothing needs you')).toBeVisible();
  expect(await scene.read(card, 'status')).toEqual({ status: 'RUNNING' });
});
