import { button, expect, open, panel, submit, test } from './fixtures';

test('a landed card is reverted, and tried again with a note', async ({ page, scene }) => {
  const [agent, repo] = [await scene.agent(), scene.board];
  const [head, landedCommit] = ['b'.repeat(40), 'c'.repeat(40)];
  await scene.write('repoSet', { name: repo });
  const card = await scene.card('Total it', { assignee: agent.name, repo });
  await scene.submit(card, agent, repo, 'b', { landedCommit });
  const above = await scene.card('Print the total', { assignee: agent.name, repo, deps: [card] });
  await scene.submit(above, agent, repo, 'b', { landedCommit });

  await open(page, scene.path(card));
  await button(panel(page), 'Revert…').click();
  await expect(page.getByRole('group', { name: 'Built on that, and landed' })).toContainText('Print the total');
  await submit(page, 'Revert');
  await expect(panel(page).getByRole('group', { name: 'Its revert' })).toContainText('Revert: Total it');
  await expect(button(panel(page), 'Revert…')).toBeHidden();

  const { revertedBy } = await scene.read<{ revertedBy: { id: string } }>(card, 'revertedBy { id }');
  await scene.write('changeRevise', { card: revertedBy.id, expectedHead: '', base: head, head }, agent.token);
  await expect(panel(page)).toContainText('It was reverted');
  await button(panel(page), 'Try again…').click();
  await submit(page, 'Try again', { 'What to do differently': 'Round it' });
  expect((await scene.read<{ context: string }>(card, 'context')).context).toContain('Round it');
  await scene.write('cardMove', { card, status: 'ARCHIVED' });
  await scene.write('repoDelete', { repo });
});
