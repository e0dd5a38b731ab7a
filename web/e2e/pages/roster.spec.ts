import { button, expect, open, submit, test } from './fixtures';

test('an edit of a board that someone else has changed keeps both changes', async ({ page, scene }) => {
  const team = `team-${scene.board}`;
  await scene.write('teamCreate', { slug: team, name: team });
  await scene.write('boardUpdate', { board: scene.board, name: `Old ${scene.board}` });
  await open(page, '/team/boards');
  await button(page, `Edit Old ${scene.board}`).click();
  await scene.write('boardUpdate', { board: scene.board, team });
  await expect(page.getByText(`team ${team} only`)).toBeVisible();

  await page.getByRole('dialog').getByLabel('Name', { exact: true }).fill('New');
  await submit(page, 'Save');
  const { board } = await scene.server.graphql<{ board: object }>(
    `{ board(slug: "${scene.board}") { name team { slug } } }`,
  );
  expect(board).toEqual({ name: 'New', team: { slug: team } });
});

test('a new member and a new project show with no polling', async ({ page, scene }) => {
  await open(page, '/team');
  await expect(page.getByRole('main').getByText('owner').first()).toBeVisible();
  const agent = await scene.agent();
  await expect(page.getByText(agent.name).first()).toBeVisible({ timeout: 10_000 });
  await open(page, '/projects');
  await scene.write('projectCreate', { slug: `plan-${scene.board}`, name: `Plan ${scene.board}` });
  await expect(page.getByRole('heading', { name: `Plan ${scene.board}` })).toBeVisible({ timeout: 10_000 });
});

test('what went on a card that never finished is in the totals', async ({ page, scene }) => {
  const agent = await scene.agent();
  const card = await scene.card('Costly', { assignee: agent.name });
  await scene.write(
    'cardFinish',
    { card, run: await scene.claim(card, agent), outcome: 'BUDGET', costUsd: 40 },
    agent.token,
  );
  await open(page, `/stats?board=${scene.board}`);
  await expect(page.getByRole('heading', { name: 'Spent: $40.00' })).toBeVisible();
  await expect(page.getByRole('list', { name: 'Spend by agent' })).toContainText(new RegExp(`${agent.name}.*\\$40.00`));
});
