import { button, cell, column, expect, open, panel, pick, submit, test, tile, titles } from './fixtures';
import { uniqueName } from './scene';

test('an empty board says how to begin, and the form creates a card with all its terms', async ({ page, scene }) => {
  const agent = await scene.agent();
  await open(page, scene.path());
  await expect(page.getByText('board demo')).toBeVisible();
  await button(page, 'Create the first card').click();
  await submit(page, 'Create card', { Title: 'Survey the quarry' });
  await expect(titles(page, 'Ready')).toHaveText(['Survey the quarry']);

  await page.keyboard.press('c');
  const form = page.getByRole('dialog');
  await expect(form.getByLabel('Title')).toBeFocused();
  await expect(form.locator('optgroup[label=codex]')).toContainText(agent.name);
  await form.getByText('More options').click();
  await form.getByLabel('Waits for').fill('quarry');
  await form.getByRole('button', { name: /Survey the quarry/ }).click();
  await form.getByText('Contract and budget').click();
  await submit(page, 'Create card', {
    Title: 'Cut stone',
    Assignee: agent.name,
    Priority: '1',
    Kind: 'BUILD',
    Objective: 'Ten blocks',
    Tokens: '5000',
  });

  const card = column(page, 'To do').getByRole('link');
  for (const text of ['Cut stone', agent.name, 'P1', 'Build', 'Survey the quarry'])
    await expect(card).toContainText(text);
  await card.click();
  await expect(panel(page).getByRole('region', { name: 'Contract' })).toContainText(/Ten blocks.*0 \/ 5K/);
});

test('a refused form says why and keeps what was typed', async ({ page, scene }) => {
  await open(page, scene.path());
  await button(page, 'New card').click();
  const title = 'x'.repeat(201);
  await page.getByLabel('Title').fill(title);
  await button(page, 'Create card').click();
  await expect(page.getByRole('alert')).toContainText('200');
  await expect(page.getByLabel('Title')).toHaveValue(title);
});

test('filters and swimlanes live in the URL, and hold for cards that arrive later', async ({ page, scene }) => {
  const agent = await scene.agent();
  await scene.card('Tune the kiln', { kind: 'IMPROVE', assignee: agent.name });
  await scene.card('Fire the kiln');
  await scene.write('cardMove', { card: await scene.card('Old kiln'), status: 'ARCHIVED' });
  await scene.card('Mix glaze');
  await open(page, scene.path());

  await page.keyboard.press('/');
  await page.keyboard.type('kil');
  await expect(titles(page, 'Ready')).toHaveText(['Tune the kiln', 'Fire the kiln']);
  await scene.card('Sweep the floor');
  await scene.card('Empty the kiln');
  await expect(titles(page, 'Ready')).toHaveText(['Tune the kiln', 'Fire the kiln', 'Empty the kiln']);

  await button(page, 'Archived').click();
  await page.getByLabel('Layout').selectOption('kind');
  await page.reload();
  await expect(titles(page, 'Ready, Improve')).toHaveText(['Tune the kiln']);
  await expect(titles(page, 'Archived, Work')).toHaveText(['Old kiln']);

  await open(page, `${scene.path()}&assignee=${agent.name}`);
  await scene.card('For nobody');
  await scene.card('For the agent', { assignee: agent.name });
  await expect(titles(page, 'Ready')).toHaveText(['Tune the kiln', 'For the agent']);
});

test('a long column is read as it is scrolled, and its count follows', async ({ page, scene }) => {
  await scene.cards(70);
  await open(page, scene.path());
  await expect(titles(page, 'Ready')).toHaveCount(20);
  await scene.card('Last of all');
  await expect(page.getByRole('heading', { name: 'Ready 71' })).toBeVisible();
  await expect(titles(page, 'Ready')).toHaveCount(20);

  await expect(async () => {
    await cell(page, 'Ready').evaluate((element) => element.scrollTo(0, element.scrollHeight));
    await expect(titles(page, 'Ready')).toHaveCount(71, { timeout: 500 });
  }).toPass();
  await expect(titles(page, 'Ready').last()).toHaveText('Last of all');
});

test('several cards are assigned, moved and archived at once', async ({ page, scene }) => {
  const agent = await scene.agent();
  const [first, second] = [await scene.card('First'), await scene.card('Second'), await scene.card('Third')];
  await open(page, scene.path());
  const select = async () => {
    for (const id of [first, second]) await tile(page, id).click({ modifiers: ['Shift'] });
  };
  const bar = page.getByRole('group', { name: 'Selection' });

  await select();
  await button(bar, 'Assign').click();
  await pick(page, agent.name);
  await expect(column(page, 'Ready').getByRole('link', { name: agent.name })).toHaveCount(2);
  await button(bar, 'Move').click();
  await pick(page, 'Triage');
  await expect(titles(page, 'Triage')).toHaveText(['First', 'Second']);
  await select();
  await button(bar, 'Archive').click();
  await expect(page.locator('.tile-title')).toHaveText(['Third']);
  await expect
    .poll(() => scene.read(second, 'status assignee { name }'))
    .toEqual({ status: 'ARCHIVED', assignee: { name: agent.name } });
});

test('the palette finds cards and runs commands, and ? lists the keys', async ({ page, scene }) => {
  const title = uniqueName('Polish');
  await scene.card(title);
  await open(page, '/projects');

  await page.keyboard.press('ControlOrMeta+k');
  await pick(page, title);
  await expect(panel(page).getByRole('heading', { name: title })).toBeVisible();
  await page.keyboard.press('p');
  await pick(page, 'Urgent');
  await expect(panel(page).getByLabel('Priority')).toHaveValue('1');
  await page.keyboard.press('Escape');
  await expect(page).toHaveURL('/projects');

  await page.keyboard.press('ControlOrMeta+k');
  await pick(page, 'Use the dark theme');
  await expect(page.locator('html')).toHaveCSS('color-scheme', 'dark');
  await page.keyboard.type('gs');
  await expect(page).toHaveURL('/stats');
  await page.keyboard.press('?');
  await expect(page.getByRole('dialog', { name: 'Keyboard shortcuts' })).toContainText('Pick it up');
});

test('a paused board says so on its cards until it is resumed', async ({ page, scene }) => {
  const card = await scene.card('Wait here');
  await open(page, scene.path());
  await button(page, 'Pause').click();
  await tile(page, card).click();
  await expect(panel(page)).toContainText(`${scene.board} is paused`);
  await page.keyboard.press('Escape');
  await button(page, 'Resume').click();
  await expect(page.getByText('is paused')).toHaveCount(0);
});
