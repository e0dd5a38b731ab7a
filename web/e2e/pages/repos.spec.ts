import { atBothWidths, button, expect, open, pick, submit, test, tile } from './fixtures';

atBothWidths(() => {
  test('tiles show their repo, the board filters by it, and new cards take the last one used', async ({
    page,
    scene,
    isMobile,
  }) => {
    const [shop, api] = [`${scene.board}-shop`, `${scene.board}-api`];
    for (const name of [shop, api]) await scene.write('repoSet', { name });
    const card = await scene.card('Total the cart', { repo: shop });
    await open(page, scene.path());
    await expect(tile(page, card).getByTitle('Repo', { exact: true })).toHaveText(shop);

    await page.keyboard.press('c');
    await submit(page, 'Create card', { Title: 'Add a route', Repo: api });
    await page.keyboard.press('c');
    await expect(page.getByRole('dialog').getByLabel('Repo', { exact: true })).toHaveValue(api);
    await submit(page, 'Create card', { Title: 'Add another' });
    await expect(page.locator('.tile')).toHaveCount(3);

    if (isMobile) await button(page, 'Filters').click();
    await button(page, 'Filter by repo').click();
    await pick(page, shop);
    await expect(page.locator('.tile-title')).toHaveText(['Total the cart']);

    await open(page, '/team/import');
    await page
      .getByLabel('File to import')
      .setInputFiles({ name: 'plan.md', mimeType: 'text/markdown', buffer: Buffer.from('- [ ] Imported') });
    await expect(page.getByLabel('Repo', { exact: true })).toHaveValue(api);
    await page.getByLabel('Into the board').fill(scene.board);
    await button(page, 'See what would happen').click();
    await button(page, 'Import').click();
    await expect(page.getByRole('main').getByRole('status')).toContainText('It brought 1 new card');
    await open(page, `${scene.path()}&repo=${api}`);
    await expect(page.locator('.tile-title', { hasText: 'Imported' })).toHaveCount(1);
    for (const repo of [shop, api]) await scene.write('repoDelete', { repo });
  });
});
