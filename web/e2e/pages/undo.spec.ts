import { button, expect, open, pick, submit, test, tile, titles } from './fixtures';

test('Undo never takes back what the same person has since done elsewhere', async ({ page, scene }) => {
  const [first, second] = [await scene.card('First'), await scene.card('Second')];
  const card = await scene.card('Last', { deps: [first, await scene.card('Other')] });
  await open(page, scene.path(card));
  await button(page, 'Unlink First').click();
  await expect(button(page, 'Undo')).toBeVisible();
  await scene.write('cardLink', { card, dependsOn: second });
  await expect(button(page, 'Undo')).toBeHidden({ timeout: 8000 });
  await page.keyboard.press('ControlOrMeta+z');
  await expect(page.getByRole('alert')).toContainText('you have changed it again since');
  await expect(button(page, 'Unlink Second')).toBeVisible();
});

test('one Undo takes back all the cards that were scheduled together', async ({ page, scene }) => {
  const cards = [await scene.card('First'), await scene.card('Second')];
  await open(page, scene.path());
  for (const card of cards) await tile(page, card).click({ modifiers: ['Shift'] });
  await page.keyboard.press('m');
  await pick(page, 'Scheduled');
  await submit(page, 'Move', { Until: '2099-06-15T10:00' });
  for (const card of cards) expect(JSON.stringify(await scene.read(card, 'scheduledFor'))).toContain('2099-06');
  await button(page, 'Undo').click();
  await expect(titles(page, 'Ready')).toHaveText(['First', 'Second']);
});
