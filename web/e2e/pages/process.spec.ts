import type { Page } from '@playwright/test';
import { dragTo } from './dragging';
import { button, cell, column, expect, open, panel, pick, submit, test, tile, titles } from './fixtures';
import { Scene } from './scene';

const limitOf = (page: Page, name: string) => page.getByRole('heading', { name }).getByRole('img');

test('a board gets columns of its own, and a limit holds until a person forces it', async ({ page, scene }) => {
  const [first, second] = [await scene.card('First'), await scene.card('Second')];
  await open(page, scene.path());
  await page.getByRole('link', { name: 'Board settings' }).click();
  await button(page, 'New column').click();
  await submit(page, 'Save', { Name: 'Up next', Status: 'READY', 'WIP limit': '1' });
  await button(page, 'Edit Scheduled').click();
  await button(page.getByRole('dialog'), 'Delete').click();
  await submit(page, 'Delete');
  await page.getByRole('link', { name: 'Open' }).click();

  await dragTo(page, first, 'Up next');
  await expect(limitOf(page, 'Up next')).toHaveAccessibleName('1 of 1, full');
  await dragTo(page, second, 'Up next');
  await expect(page.getByRole('dialog')).toContainText('is at its WIP limit of 1');
  await submit(page, 'Force the move');
  await expect(limitOf(page, 'Up next')).toHaveAccessibleName('2 of 1, over its limit');
  await page.reload();
  await expect(titles(page, 'Up next')).toHaveText(['First', 'Second']);
  await expect(cell(page, 'Scheduled')).toBeHidden();

  await scene.card('Parked', { status: 'SCHEDULED' });
  await expect(titles(page, 'Scheduled')).toHaveText(['Parked']);
  await tile(page, second).click();
  await button(panel(page), 'Timeline').click();
  await expect(panel(page)).toContainText('forced it past the limit (ready → Up next)', { ignoreCase: true });
});

test('a column beside a long one shows its own cards and count', async ({ page, scene }) => {
  await scene.write('columnCreate', { board: scene.board, name: 'Later', status: 'READY' });
  await scene.cards(70);
  await scene.write('cardMove', { card: await scene.card('Last in line'), column: 'Later' });
  await open(page, scene.path());
  await expect(titles(page, 'Later')).toHaveText(['Last in line']);
  await expect(page.getByRole('heading', { name: 'Ready' })).toHaveText('Ready 70');
});

test('a flow turns the moves that it lacks into forced ones', async ({ page, scene }) => {
  const flows = [{ name: 'strict', moves: [{ from: 'ready', to: ['triage'] }] }];
  await scene.write('flowsLoad', { board: scene.board, flows });
  const card = await scene.card('Shortcut');
  await open(page, `/settings?board=${scene.board}`);
  await button(page, 'Make default: strict').click();
  await expect(button(page, 'Make default: free-roam')).toBeVisible();

  await open(page, scene.path(card));
  await button(panel(page), 'Status: Ready').click();
  await pick(page, 'Done (force)');
  await expect(page.getByRole('dialog')).toContainText('The flow strict has no move from "ready" to "done"');
  await submit(page, 'Force the move');
  await expect(titles(page, 'Done')).toHaveText(['Shortcut']);
});

test('a label is made, put on a card and filtered by', async ({ page, scene }) => {
  const [card] = [await scene.card('Crash'), await scene.card('Tidy up')];
  await open(page, `/settings?board=${scene.board}`);
  await button(page, 'New label').click();
  await submit(page, 'Save', { Name: 'bug' });

  await open(page, scene.path(card));
  await button(panel(page), 'Labels: none').click();
  await pick(page, 'bug');
  await expect(tile(page, card)).toContainText('bug');
  await button(page, 'Close the card').click();
  await button(page, 'Filter by label').click();
  await pick(page, 'bug');
  await page.keyboard.press('Escape');
  await expect(titles(page, 'Ready')).toHaveText(['Crash']);
  await page.reload();
  await expect(titles(page, 'Ready')).toHaveText(['Crash']);
});

test('a parent shows its progress as its children finish', async ({ page, scene }) => {
  const parent = await scene.card('Checkout');
  const child = await scene.card('Cart', { parent });
  await scene.card('Quince payments');
  await open(page, scene.path(parent));
  await button(panel(page), 'Add a relation').click();
  await pick(page, 'Children');
  await pick(page, 'Quince payments');
  await expect(panel(page).getByRole('list', { name: 'Children' }).getByRole('link')).toHaveCount(2);
  await scene.write('cardMove', { card: child, status: 'DONE' });
  await expect(tile(page, parent).getByRole('img', { name: '1 of 2 children done' })).toBeVisible();
  await expect(panel(page).getByRole('img', { name: '1 of 2 children done' })).toBeVisible();
});

test('a placed card shows on the other board, and follows its home', async ({ page, scene, server }) => {
  const home = await Scene.create(server);
  const card = await home.card('Shared');
  await scene.card('Local');
  await open(page, scene.path());
  await scene.write('cardPlace', { card, board: scene.board });
  await expect(tile(page, card)).toContainText(`From ${home.board}`);
  await scene.write('cardMove', { card, status: 'TRIAGE' });
  await expect(titles(page, 'Triage')).toHaveText(['Shared']);
  await dragTo(page, card, 'Ready');
  await expect(titles(page, 'Ready')).toHaveText(['Shared', 'Local']);

  await tile(page, card).click();
  await button(panel(page), `Also on: ${scene.board}`).click();
  await pick(page, scene.board);
  await expect(titles(page, 'Ready')).toHaveText(['Local']);
});

test('my work offers what I can take, and then what I can continue', async ({ page, scene }) => {
  const agent = await scene.agent();
  await scene.claim(await scene.card('Leased'), agent);
  await scene.card('Free');
  await open(page, `/work?board=${scene.board}`);
  await expect(page.getByRole('main').getByRole('listitem')).toHaveCount(1);
  await button(column(page, 'Free to take'), 'Start').click();
  await button(column(page, 'Continue'), 'Complete').click();
  await expect(page.getByText('Nothing to take or continue')).toBeVisible();
});
