import { button, expect, open, panel, test } from './fixtures';
import { patchOf } from './scene';

test('a card that is taken over goes back with the unsent comments, and shows no old change as the approved one', async ({
  page,
  scene,
}) => {
  const [agent, repo] = [await scene.agent(), scene.board];
  await scene.write('repoSet', { name: repo, reviewer: 'owner' });
  const card = await scene.card('Total it', { assignee: agent.name, repo });
  await scene.submit(card, agent, repo, '1', { patch: patchOf('agents') });
  await scene.write('cardTakeOver', { card, host: 'laptop', path: '/srv/checkout' });
  await open(page, scene.path(card));
  await expect(panel(page).locator('code', { hasText: '/srv/checkout' })).toBeVisible();
  await expect(page.getByText('const agents')).toBeVisible();

  await scene.write('takeoverReport', { card, step: 'APPROVED', head: '9'.repeat(40) });
  await expect(button(panel(page), 'Withdraw approval')).toBeVisible();
  await expect(page.getByText('const agents')).toBeHidden();
  await expect(button(panel(page), 'Hand back')).toBeHidden();
  await button(panel(page), 'Withdraw approval').click();

  await button(panel(page), 'Comment on line 2').click();
  await page.getByLabel('Your comment on line 2').fill('Round this');
  await button(panel(page), 'Hand back').click();
  await expect(panel(page)).toContainText('It is being handed back');
  await scene.write('takeoverReport', { card, step: 'RETURNED' });
  expect((await scene.read<{ context: string }>(card, 'context')).context).toContain('Round this');
  await scene.write('boardDelete', { board: scene.board, force: true });
  await scene.write('repoDelete', { repo });
});
