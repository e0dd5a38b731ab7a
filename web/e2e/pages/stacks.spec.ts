import { atBothWidths, button, expect, open, panel, submit, test } from './fixtures';
import { patchOf } from './scene';
import { expectSound } from './sound';

atBothWidths(() => {
  test('a stacked change says what it is built on, and what it waits for', async ({ page, scene }) => {
    await scene.beAlone();
    const [agent, repo] = [await scene.agent(), scene.board];
    await scene.write('repoSet', { name: repo, reviewer: 'owner' });
    await open(page, '/landing');
    await button(page.getByRole('region', { name: repo }), 'Edit').click();
    await page.getByLabel('Start a card on changes that still wait for review').check();
    await submit(page, 'Save');
    await expect(page.getByRole('region', { name: repo })).toContainText('Stacked');

    const lower = await scene.card('Store refunds', { assignee: agent.name, repo });
    const upper = await scene.card('Offer refunds', { assignee: agent.name, repo, deps: [lower] });
    await scene.submit(lower, agent, repo, '1', { patch: patchOf('lower') });
    const standsOn = [{ card: lower, head: '1'.repeat(40) }];
    await scene.submit(upper, agent, repo, '2', { patch: patchOf('upper'), standsOn });
    await open(page, scene.path(upper));
    const change = page.getByRole('group', { name: 'Change' });
    await change.getByText('Built on 1 change, and lands only after it').click();
    await expect(change.getByRole('listitem')).toHaveText([/Store refunds.*In review/]);
    await button(panel(page), 'Approve').click();
    await expect(panel(page)).toContainText('It is approved, and lands after “Store refunds”');
    await expectSound(page);

    await scene.write('cardRedo', { card: lower, notes: 'Keep the reason too' });
    await expect(change).toContainText('1 sent back');
    await scene.submit(lower, agent, repo, '3', { patch: patchOf('again') });
    await expect(change).toContainText('it will be brought up to date');
    await change.getByRole('link', { name: 'Store refunds' }).click();
    await expect(change).toContainText('1 change is built on it');
    await scene.write('boardDelete', { board: scene.board, force: true });
    await scene.write('repoDelete', { repo });
  });

  test('a change that passes only with its own tests shows them first, and why', async ({ page, scene }) => {
    await scene.beAlone();
    const [agent, repo] = [await scene.agent(), scene.board];
    await scene.write('repoSet', { name: repo });
    const counts = { added: 1, removed: 1, binary: false, leftOut: false };
    await scene.submit(await scene.card('Round the total', { assignee: agent.name, repo }), agent, repo, '1', {
      files: [
        { ...counts, path: 'total.test.ts', protected: true },
        { ...counts, path: 'cart.ts' },
      ],
      patch: patchOf('loosened').replaceAll('cart.ts', 'total.test.ts') + patchOf('rounded'),
      passesOnlyWithOwn: true,
      note: 'With the protected files of its base, the check fails:\nexpected 2, got 3',
    });
    await open(page, '/inbox');
    await expect(page.getByRole('group', { name: 'Change' })).toContainText(/expected 2, got 3.*has not weakened them/);
    await expect(page.locator('.file > summary')).toHaveText([/^total.test.tsProtected/, /^cart.ts\+1/]);
    await expect(page.getByText('const loosened')).toBeVisible();
    await expectSound(page);
    await scene.write('boardDelete', { board: scene.board, force: true });
    await scene.write('repoDelete', { repo });
  });
});
