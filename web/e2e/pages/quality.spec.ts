import { gzipSync } from 'node:zlib';
import { button, expect, goTo, open, panel, phone, test } from './fixtures';
import { patchOf, uniqueName, type Scene } from './scene';
import { expectSound } from './sound';

/** Puts something on every page, and returns a card that has some of everything. */
async function furnish(scene: Scene) {
  const [project, team] = [uniqueName('project'), uniqueName('team')];
  await scene.write('teamCreate', { slug: team, name: team });
  await scene.write('projectCreate', { slug: project, name: project });
  await scene.write('featureCreate', { project, slug: 'feature', name: project });
  await scene.write('featureVerify', { project, feature: 'feature', passed: true, evidence: 'Seen' });
  const agent = await scene.agent({ team });
  const terms = { assignee: agent.name, project, feature: 'feature' };
  const done = await scene.card('Done', terms);
  await scene.write(
    'cardFinish',
    { card: done, run: await scene.claim(done, agent), outcome: 'DONE', tokens: 900 },
    agent.token,
  );
  const { board } = scene;
  await scene.write('labelCreate', { board, name: 'bug' });
  await scene.write('columnUpdate', { board, column: 'blocked', wipLimit: 1 });
  await scene.write('flowsLoad', { board, flows: [{ name: 'strict', moves: [{ from: 'ready', to: ['triage'] }] }] });
  await scene.card('Held', { ...terms, status: 'BLOCKED', priority: 2 });
  await scene.card('Free', { parent: done, labels: ['bug'] });
  const body = `## Plan\n\n- [x] after ${done}\n\n${'long'.repeat(60)}`;
  const contract = { objective: 'Finish', budget: { tokens: 5000 } };
  const card = await scene.card('long'.repeat(40), {
    ...terms,
    body,
    contract,
    deps: [done],
    parent: done,
    labels: ['bug'],
    priority: 1,
    shipNow: true,
  });
  await scene.write('cardComment', { card, body });
  await scene.claim(card, agent);
  await scene.write('repoSet', { name: 'shop' });
  const changed = await scene.card('Changed', { assignee: agent.name, repo: 'shop' });
  await scene.submit(changed, agent, 'shop', 'b', { patch: patchOf('first') });
  await scene.write('cardAsk', { card: done, question: 'Which one?', options: ['This', 'That'] }, agent.token);
  return { card, changed };
}

for (const [name, options] of [
  ['a desktop in the light', { colorScheme: 'light' }],
  ['a desktop in the dark', { colorScheme: 'dark' }],
  ['a phone in the light', { ...phone, colorScheme: 'light' }],
  ['a phone in the dark', { ...phone, colorScheme: 'dark' }],
] as const) {
  test.describe(name, () => {
    test.use(options);

    test('axe finds nothing on any page, and no page is wider than the screen', async ({ page, context, scene }) => {
      test.slow();
      const { card, changed } = await furnish(scene);
      await open(page, scene.path(card));
      await expect(panel(page).getByRole('list', { name: 'Comments' })).toBeVisible();
      await expectSound(page, 'card');
      await button(page, 'Close the card').click();
      await expectSound(page, 'board');
      for (const dialog of ['New card', 'Search and commands']) {
        await button(page, dialog).click();
        await expectSound(page, dialog);
        await page.keyboard.press('Escape');
      }

      await button(page, 'More').click();
      await expectSound(page, 'More');
      await page.keyboard.press('Escape');
      const underMore = ['Landing', 'Team', 'Stats'];
      for (const link of [
        'Inbox',
        'My work',
        'Stuck',
        'Projects',
        'Team',
        'Channels',
        'Tokens',
        'Landing',
        'Stats',
        'Account of owner',
      ]) {
        if (underMore.includes(link)) await goTo(page, link);
        else await page.getByRole('link', { name: new RegExp(`^${link}`) }).click();
        await expect(
          page.locator('a[aria-current=page]').and(page.getByText(link).or(page.getByLabel(link))),
        ).not.toHaveCount(0);
        await expect(page.locator('.page :is(.rows, .stages, .posts, form, figure):visible').first()).toBeVisible();
        if (link === 'Projects') {
          await page.locator('.feature-head').first().click();
          await button(page, 'Dependencies').first().click();
        }
        await expectSound(page, link);
      }

      for (const [path, shown] of [
        [scene.path(changed), '.line'],
        ['/inbox', '.reply'],
        [`${scene.path()}&layout=list`, '.tile'],
        [`${scene.path()}&lanes=assignee`, '.tile'],
      ] as const) {
        await open(page, path);
        await expect(page.locator(shown).first()).toBeVisible();
        await expectSound(page, path);
      }

      await open(page, `/settings?board=${scene.board}`);
      await expect(button(page, 'Make default: strict')).toBeVisible();
      await expectSound(page, 'settings');

      await context.clearCookies();
      await page.reload();
      await expect(button(page, 'Sign in')).toBeVisible();
      await expectSound(page, 'sign-in');
    });
  });
}

test('the Board page, with a card open, loads at most 250 kB of gzipped JavaScript', async ({ page, scene }) => {
  const scripts: Promise<Buffer>[] = [];
  page.on('response', (response) => {
    if (response.url().endsWith('.js')) scripts.push(response.body());
  });
  await open(page, scene.path(await scene.card('Weigh me')));
  await expect(panel(page)).toContainText('Weigh me');
  const bytes = (await Promise.all(scripts)).reduce((sum, script) => sum + gzipSync(script).length, 0);
  expect(bytes).toBeGreaterThan(0);
  expect(bytes).toBeLessThanOrEqual(250_000);
});
