import { atBothWidths, button, expect, open, test, titles } from './fixtures';

atBothWidths(() => {
  test('the owner gives a file, mends a doubt, sees what would happen, and imports it', async ({ page, scene }) => {
    await open(page, '/team/import');
    const buffer = Buffer.from('Title;Status;Created\r\nMend the gate;open;01/02/2026\r\nPaint it;open;02/03/2026\r\n');
    await page.getByLabel('File to import').setInputFiles({ name: 'jobs.csv', mimeType: 'text/csv', buffer });
    await expect(page.getByRole('alert')).toContainText('jobs.csv:2: in "01/02/2026"');
    await page.getByLabel('Into the board').fill(scene.board);
    await page.getByLabel('01/02 is').selectOption('day-first');
    await expect(page.getByRole('main').getByRole('status')).toContainText('It would bring 2 new cards');
    await expect(page.getByRole('list', { name: 'Notes' })).toContainText('times with no zone');

    let answer = () => undefined as unknown;
    const held = new Promise((resolve) => (answer = () => resolve(null)));
    await page.route('/api/import?*', (route) => held.then(() => route.continue()));
    await button(page, 'Import').dblclick();
    await expect(page.getByRole('progressbar')).toBeVisible();
    answer();
    await expect(page.getByRole('main').getByRole('status')).toContainText('It brought 2 new cards');
    await page.getByRole('link', { name: `Open ${scene.board}` }).click();
    await expect(titles(page, 'Ready')).toHaveText(['Mend the gate', 'Paint it']);
  });

  test('the preview lists new members and overwritten cards, and another project is refused', async ({
    page,
    scene,
  }) => {
    const task = (id: number, title: string) => ({
      name: `task-${id}.md`,
      mimeType: 'text/markdown',
      buffer: Buffer.from(`---\nid: task-${id}\ntitle: ${title}\nstatus: To Do\nassignee: jo-${scene.board}\n---\n`),
    });
    await open(page, '/team/import');
    await page.getByLabel('File to import').setInputFiles([task(1, 'Buy rope'), task(2, 'Rig the mast')]);
    await page.getByLabel('Into the board').fill(scene.board);
    await page.getByLabel('Time zone').selectOption('Asia/Tokyo');
    await expect(page.getByRole('list', { name: 'New members' })).toContainText(`jo-${scene.board}`);
    await button(page, 'Import').click();
    await expect(page.getByRole('main').getByRole('status')).toContainText('It brought 2 new cards');

    await page.getByLabel('File to import').setInputFiles([task(1, 'Buy timber')]);
    await expect(page.getByRole('alert')).toContainText('another project');
    await page.getByLabel('It is the same project').check();
    await expect(page.getByRole('list', { name: 'Would be overwritten' })).toContainText('"Buy rope" changes in title');
  });
});
