import { readFile } from 'node:fs/promises';
import AxeBuilder from '@axe-core/playwright';
import { button, expect, open, panel, submit, test } from './fixtures';

test('the work report shows in the panel as it is written', async ({ page, scene }) => {
  const [card, agent] = [await scene.card('Fix the cart'), await scene.agent()];
  const report = (...entries: object[]) => scene.write('cardReport', { card, entries }, agent.token);
  await open(page, scene.path(card));
  await report(
    { section: 'HANDOFF', text: 'See `cart.go`' },
    { section: 'PLAN', itemId: 'a', text: 'Reproduce it', state: 'ACTIVE' },
    { section: 'PLAN', itemId: 'b', text: 'Mend it', state: 'OPEN' },
  );
  const section = page.getByRole('region', { name: 'Work report' });
  await expect(section.getByRole('listitem')).toHaveText(['Reproduce it', 'Mend it', 'See cart.go']);
  await report({ section: 'PLAN', itemId: 'a', state: 'DONE' });
  await expect(section).toContainText('Plan 1 of 2');
  expect((await new AxeBuilder({ page }).include('.panel').analyze()).violations).toEqual([]);
});

test('an attached page is saved and never shown', async ({ page, scene }) => {
  const html = '<script>document.title = "ran"</script>';
  await open(page, scene.path(await scene.card('Has a file')));
  const chooser = page.waitForEvent('filechooser');
  await button(page, 'Attach files').click();
  await (await chooser).setFiles({ name: 'résumé.html', mimeType: 'text/html', buffer: Buffer.from(html) });
  const link = page.getByRole('link', { name: /résumé\.html/ });

  // Without the link's download attribute, as when its address is pasted.
  await link.evaluate((element) => element.removeAttribute('download'));
  const saving = page.waitForEvent('download');
  await link.click();
  expect((await saving).suggestedFilename()).toBe('résumé.html');
  expect(await readFile(await (await saving).path(), 'utf8')).toBe(html);
  await expect(page).toHaveTitle(/Has a file/);

  await button(page, 'Delete résumé.html?').click();
  await submit(page, 'Delete');
  await expect(link).toBeHidden();
});

test('a comment, a card and then their board are removed', async ({ page, scene }) => {
  const card = await scene.card('Holds a secret');
  await scene.card('Still live');
  await scene.write('cardComment', { card, body: 'hunter2' });
  await scene.write('cardMove', { card, status: 'ARCHIVED' });
  await open(page, scene.path(card));
  await button(page, 'Delete this comment?').click();
  await submit(page, 'Delete');
  await button(page, 'Timeline').click();
  await expect(panel(page)).toContainText('deleted a comment');
  await expect(panel(page)).not.toContainText('hunter2');

  await button(page, 'Purge').click();
  await submit(page, 'Purge');
  await expect(panel(page)).toBeHidden();
  await expect(scene.read(card, 'id')).rejects.toThrow('NOT_FOUND');

  await open(page, '/team/boards');
  await button(page, `Edit ${scene.board}`).click();
  await button(page, 'Delete').click();
  await button(page, 'Delete').click();
  await expect(page.getByRole('alert')).toContainText('cards that are not archived');
  await page.getByLabel('Also delete the cards that are not archived').check();
  await submit(page, 'Delete');
  await expect(page.getByRole('list', { name: 'Boards' })).not.toContainText(scene.board);
});
