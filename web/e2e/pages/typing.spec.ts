import { button, expect, open, panel, test, tile } from './fixtures';
import { patchOf } from './scene';

test('letters that were meant for a box which has gone are no shortcuts', async ({ page, scene }) => {
  const [agent, pat, repo] = [await scene.agent(), await scene.agent({ runtime: 'human' }), scene.board];
  await scene.write('repoSet', { name: repo, reviewer: 'owner' });
  const card = await scene.card('Total it', { assignee: agent.name, repo });
  await scene.submit(card, agent, repo, '1', { patch: patchOf('first') });
  await open(page, scene.path(card));
  await button(page, 'Comment on line 2').click();
  await page.keyboard.type('Wrong. ');
  await scene.write('cardRedo', { card, notes: 'Again' }, pat.token);
  await scene.submit(card, agent, repo, '2', { patch: patchOf('second') });
  await expect(page.getByLabel('Your comment on an earlier round')).toHaveValue('Wrong. ');
  await page.keyboard.type('use the cache');
  await expect(page.getByText('The box that you were typing in has gone')).toBeVisible();
  await expect(page.getByRole('dialog', { name: 'New card' })).toBeHidden();
  expect(await scene.read(card, 'status')).toEqual({ status: 'REVIEW' });

  await page.keyboard.press('Escape');
  await page.keyboard.press('c');
  await expect(page.getByRole('dialog', { name: 'New card' })).toBeVisible();
  await scene.write('boardDelete', { board: scene.board, force: true });
  await scene.write('repoDelete', { repo });
});

test('keys work at once after the browser’s Back has taken a text box away', async ({ page, scene }) => {
  const card = await scene.card('Total it');
  await open(page, scene.path());
  await tile(page, card).click();
  await panel(page).getByLabel('Write a comment').fill('Later');
  await page.goBack();
  await expect(panel(page)).toBeHidden();
  await page.keyboard.press('c');
  await expect(page.getByRole('dialog', { name: 'New card' })).toBeVisible();
});
