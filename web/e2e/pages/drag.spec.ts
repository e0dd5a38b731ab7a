import { dragTo, hold } from './dragging';
import { cell, centre, expect, open, submit, test, tile, titles } from './fixtures';

test('the mouse moves and reorders cards, and only legal columns light up', async ({ page, scene }) => {
  const [first, second, third] = [await scene.card('First'), await scene.card('Second'), await scene.card('Third')];
  await open(page, scene.path());

  const top = await centre(tile(page, first));
  await hold(page, third, { x: top.x, y: top.y - 20 });
  await expect(page.locator(`[data-card="${first}"]`)).toHaveAttribute('data-drop', 'before');
  await expect(cell(page, 'Done')).toHaveAttribute('data-legal', 'true');
  await expect(cell(page, 'Review')).toHaveAttribute('data-legal', 'false');
  await page.mouse.up();
  await expect(titles(page, 'Ready')).toHaveText(['Third', 'First', 'Second']);

  await dragTo(page, second, 'Review');
  await expect(page.getByRole('alert')).toContainText('cannot go from Ready to Review');
  await dragTo(page, second, 'Blocked');
  await submit(page, 'Move', { Reason: 'The key is missing' });
  await expect(tile(page, second)).toContainText('The key is missing');

  await page.reload();
  await expect(titles(page, 'Ready')).toHaveText(['Third', 'First']);
  await expect(titles(page, 'Blocked')).toHaveText(['Second']);
});

test('a move shows at once, and a refusal rolls it back and says why', async ({ page, scene }) => {
  const agent = await scene.agent();
  const card = await scene.card('Contested', { assignee: agent.name });
  await open(page, scene.path());

  // The move is held back while an agent claims the card.
  await page.route('/graphql', async (route) => {
    if (route.request().postData()?.includes('mutation CardMove')) {
      await expect(titles(page, 'Triage')).toHaveText(['Contested']);
      await scene.claim(card, agent);
    }
    await route.continue();
  });
  await dragTo(page, card, 'Triage');
  await expect(page.getByRole('alert')).toContainText(
    `“Contested” changed after you read it, so nothing was done: ${agent.name} started it`,
  );
  await expect(titles(page, 'Running')).toHaveText(['Contested']);
  await expect(titles(page, 'Triage')).toHaveCount(0);
});

test('a move that waives a dependency asks first', async ({ page, scene }) => {
  const waiting = await scene.card('Waiting', { deps: [await scene.card('Needed')] });
  await open(page, scene.path());
  await dragTo(page, waiting, 'Ready');
  await expect(page.getByRole('dialog')).toContainText('waives');
  await submit(page, 'Force the move');
  await expect(titles(page, 'Ready')).toHaveText(['Needed', 'Waiting']);
});

test('the keyboard reorders and moves a card, and the focus goes with it', async ({ page, scene }) => {
  const [, second] = [await scene.card('First'), await scene.card('Second')];
  await open(page, scene.path());
  await expect(tile(page, second)).toBeVisible();
  const carry = async (...keys: string[]) => {
    await page.keyboard.press('Space');
    await expect(cell(page, 'Done')).toHaveAttribute('data-legal', 'true');
    for (const key of keys) await page.keyboard.press(key);
  };

  await page.keyboard.type('jj');
  await carry('ArrowUp', 'Space');
  await expect(titles(page, 'Ready')).toHaveText(['Second', 'First']);
  await carry('ArrowRight', 'Escape');
  // Review takes no drop, so three steps pass over Running and Blocked to Done.
  await carry('ArrowRight', 'ArrowRight', 'ArrowRight', 'Enter');
  await expect(titles(page, 'Done')).toHaveText(['Second']);
  await expect(tile(page, second)).toBeFocused();
  await expect.poll(() => scene.read(second, 'status')).toEqual({ status: 'DONE' });
});
