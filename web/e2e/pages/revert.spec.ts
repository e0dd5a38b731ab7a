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
  const change = panel(page).getByRole('group', { name: 'Change', exact: true });
  await expect(change).toContainText('Landed');

  const { revertedBy } = await scene.read<{ revertedBy: { id: string } }>(card, 'revertedBy { id }');
  await scene.write('changeRevise', { card: revertedBy.id, expectedHead: '', base: head, head }, agent.token);
  await expect(panel(page)).toContainText('It was reverted');
  await expect(change).toContainText('Reverted');
  await button(panel(page), 'Try again…').click();
  await submit(page, 'Try again', { 'What to do differently': 'Round it' });
  expect((await scene.read<{ context: string }>(card, 'context')).context).toContain('Round it');
  await scene.write('cardMove', { card, status: 'ARCHIVED' });
  await scene.write('repoDelete', { repo });
});

test('what lands while a revert is being confirmed is named before anything is reverted', async ({ page, scene }) => {
  const [agent, repo] = [await scene.agent(), scene.board];
  await scene.write('repoSet', { name: repo });
  const goal = await scene.card('Totals', { kind: 'GOAL', repo });
  const nodes = ['Add', 'Print'].map((title) => ({ node: title.toLowerCase(), title }));
  const [first = '', second = ''] = await scene.propose(goal, agent, nodes, [repo]);
  const plan = await scene.read<{ goal: { planVersion: string } }>(goal, 'goal { planVersion }');
  await scene.write('planApprove', { card: goal, version: plan.goal.planVersion });
  await scene.submit(first, agent, repo, 'b', { landedCommit: 'c'.repeat(40) });

  await open(page, scene.path(goal));
  await button(panel(page), 'Revert…').click();
  const named = page.getByRole('group', { name: 'To be reverted' }).getByRole('link');
  await expect(named).toHaveText([/Add/]);
  await scene.submit(second, agent, repo, 'd', { landedCommit: 'e'.repeat(40) });
  await button(page, 'Revert').click();
  await expect(page.getByRole('alert')).toContainText('Nothing was reverted');
  await expect(named).toHaveCount(2);
  expect(await scene.read(second, 'revertedBy { id }')).toEqual({ revertedBy: null });
  await submit(page, 'Revert');
  expect(await scene.read(second, 'revertedBy { title }')).toEqual({ revertedBy: { title: 'Revert: Totals' } });
  await expect(page.getByRole('list', { name: 'Its cards' }).getByText('It is being reverted')).toHaveCount(2);
  await scene.write('boardDelete', { board: scene.board, force: true });
  await scene.write('repoDelete', { repo });
  await scene.stopLane(agent);
});
