import { button, expect, open, operationsOf, panel, submit, test } from './fixtures';
import { uniqueName } from './scene';

test('a project gets a feature, whose cards, graph and progress come from one query each, and stay live', async ({
  page,
  scene,
}) => {
  const project = uniqueName('harbour');
  const section = page.getByRole('region', { name: project });
  await open(page, '/projects');
  await button(page, 'New project').click();
  await submit(page, 'Save', { Name: project });
  await button(section, 'New feature').click();
  await submit(page, 'Save', { Name: 'Tide Table', Stage: 'BUILD' });

  const place = { project, feature: 'tide-table' };
  const spec = await scene.card('Measure', place);
  await scene.card('Print', { ...place, deps: [spec] });
  await page.goto('about:blank');
  // The server notes the lanes of earlier tests as they come and go, and the page would then read its roster again.
  await page.routeWebSocket('/graphql', (socket) => {
    const server = socket.connectToServer();
    socket.onMessage((message) => String(message).includes('subscription OrgFeed') || server.send(message));
  });
  const sent = operationsOf(page);
  await page.goto('/projects');
  const feature = section.getByRole('button', { name: /Tide Table/ });
  await feature.click();
  await expect(section.getByRole('group', { name: 'Dependency graph' }).getByRole('link')).toHaveText([
    'Measure',
    'Print',
  ]);
  expect(sent.toSorted()).toEqual([
    'FeatureGraph',
    'InboxCount',
    'PlanActivity',
    'PlanProgress',
    'Projects',
    'Workspace',
  ]);

  await scene.write('cardMove', { card: spec, status: 'DONE' });
  await expect(feature.getByRole('img', { name: 'Done: 1, Ready: 1' })).toBeVisible();

  await button(section, 'Edit feature').click();
  await page.getByLabel('Stage').selectOption('LIVE');
  await button(page, 'Save').click();
  await expect(page.getByRole('alert')).toContainText(/pass/);
  await page.keyboard.press('Escape');
  await button(section, 'Record a check').click();
  await submit(page, 'Record', { 'What you saw': 'The tide came in' });
  await button(section, 'Edit feature').click();
  await submit(page, 'Save', { Stage: 'LIVE' });
  await expect(section.getByRole('list', { name: 'Live' })).toContainText(/Tide Table.*Passed/);

  await section.getByRole('list', { name: 'Cards' }).getByRole('link', { name: /Print/ }).click();
  await expect(panel(page).getByLabel('Feature')).toHaveValue('tide-table');
});

test('the owner adds a team and an agent, connects it, sees it work, pauses it and revokes its token', async ({
  page,
  scene,
}) => {
  const [team, name] = [uniqueName('crew'), uniqueName('rigger')];
  await open(page, `/team/channels?channel=${team}`);
  await button(page, 'New team').click();
  await submit(page, 'Save', { Name: team });
  await page.getByLabel('Write to the team').fill('Welcome aboard');
  await button(page, 'Post').click();
  await expect(page.getByRole('list', { name: 'Messages' })).toContainText('Welcome aboard');

  await page.getByRole('link', { name: 'Roster' }).click();
  await button(page, 'Add an agent').click();
  await submit(page, 'Save', { Name: name, Runtime: 'hermes', Team: team });
  const row = page.getByRole('listitem').filter({ hasText: name });
  await expect(row).toContainText('Never seen');
  await button(row, 'Connect').click();
  await submit(page, 'Create token');
  const token = /BOARD_TOKEN=(\S+)/.exec(await page.getByRole('dialog').innerText())?.[1] ?? '';
  await button(page, 'Close').click();

  await scene.claim(await scene.card('Splice the rope', { assignee: name }), { name, token });
  await expect(row).toContainText(/Splice the rope.*\ds/);
  await button(row, 'Pause').click();
  await expect(row).toContainText('Paused');
  await button(row, 'Resume').click();
  await expect(row).not.toContainText('Paused');

  await page.getByRole('link', { name: 'Tokens' }).click();
  await button(row, 'Revoke').click();
  await submit(page, 'Revoke');
  await expect(row).toContainText('Revoked');
  await expect(scene.server.graphql('{ me { name } }', {}, token)).rejects.toThrow('UNAUTHENTICATED');
});

test('the owner creates a board and switches to it', async ({ page, scene }) => {
  const name = uniqueName('annex');
  await open(page, '/team/boards');
  await button(page, 'New board').click();
  await submit(page, 'Save', { Name: name, 'Failure limit': '1' });
  await expect(page.getByRole('listitem').filter({ hasText: name })).toContainText('after 1 failure');
  await open(page, scene.path());
  await page.getByLabel('Board', { exact: true }).selectOption(name);
  await expect(page).toHaveURL(`/?board=${name}`);
});

test('stats add up what was finished, by agent', async ({ page, scene }) => {
  const agent = await scene.agent();
  for (const tokens of [1000, 3000]) {
    const card = await scene.card('Count', { assignee: agent.name });
    await scene.write(
      'cardFinish',
      { card, run: await scene.claim(card, agent), outcome: 'DONE', tokens, costUsd: 0.5 },
      agent.token,
    );
  }
  await open(page, `/stats?board=${scene.board}`);
  await expect(
    page.getByRole('region', { name: 'By agent' }).getByRole('row', { name: agent.name }).getByRole('cell'),
  ).toHaveText(['2', /\ds/, '100%', '2K', '$0.50']);
  await button(page, 'Tokens per card 2K').click();
  await expect(page.getByRole('figure').first()).toContainText('Tokens per card, by day');
  await expect(page.locator('.reading').first()).toContainText(': 2K');
  await page.locator('.day-chart li').first().click();
  await expect(page.locator('.reading').first()).toContainText(': –');
});
