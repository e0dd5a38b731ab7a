import { button, expect, open, panel, pick, submit, test, tile, titles } from './fixtures';
import { uniqueName } from './scene';

test('a card is commented on and linked, and its timeline tells of both', async ({ page, scene }) => {
  const neededTitle = uniqueName('Foundation');
  const [needed, card] = [await scene.card(neededTitle), await scene.card('Walls')];
  await open(page, scene.path(card));

  await page.getByLabel('Write a comment').fill(`This **rests** on ${needed}.`);
  await page.keyboard.press('ControlOrMeta+Enter');
  const comments = page.getByRole('list', { name: 'Comments' });
  await expect(comments.locator('strong')).toHaveText('rests');
  await expect(page.getByLabel('Write a comment')).toBeEmpty();
  await expect(tile(page, card).getByRole('img', { name: '1 comment' })).toBeVisible();

  await button(page, 'Add a card that it waits for').click();
  await pick(page, neededTitle);
  await expect(page.getByRole('group', { name: 'Dependency graph' }).getByRole('link')).toHaveText([
    neededTitle,
    'Walls',
  ]);
  await expect(titles(page, 'To do')).toHaveText(['Walls']);
  await button(page, 'Timeline').click();
  await expect(page.getByRole('list', { name: 'Timeline' })).toContainText(
    new RegExp(`Ready → To do.*wait for ${needed.slice(0, 8)}.*commented.*created`),
  );

  await button(page, 'Comments 1').click();
  await comments.getByRole('link', { name: needed }).click();
  await expect(page.getByRole('list', { name: 'Holds up' })).toContainText('Walls');
  await button(page, 'Unlink Walls').click();
  await expect(titles(page, 'Ready')).toHaveText([neededTitle, 'Walls']);
});

test('an edit that conflicts keeps what was typed, and a change elsewhere is no conflict', async ({ page, scene }) => {
  const card = await scene.card('Draft', { body: 'First words' });
  await open(page, scene.path(card));

  await button(page, 'Edit the title').click();
  await page.getByLabel('Title').fill('Final');
  await scene.write('cardUpdate', { card, priority: 1 });
  await page.keyboard.press('Enter');
  await expect(panel(page).getByRole('heading', { name: 'Final' })).toBeVisible();

  await button(page, 'Edit the description').click();
  await page.getByLabel('Description').fill('My words');
  await scene.write('cardUpdate', { card, body: 'Their words' });
  await button(page, 'Save').click();
  await expect(page.getByRole('alert')).toContainText('Someone changed this');
  await expect(panel(page)).toContainText('Their words');
  await expect(page.getByLabel('Description')).toHaveValue('My words');
  await button(page, 'Save').click();
  await expect
    .poll(() => scene.read(card, 'title body priority'))
    .toEqual({ title: 'Final', body: 'My words', priority: 1 });
});

test('a comment whose answer is lost is sent again, and stored once', async ({ page, scene }) => {
  const card = await scene.card('Flaky line');
  await open(page, scene.path(card));
  let lose = true;
  await page.route('/graphql', async (route) => {
    if (!lose || !route.request().postData()?.includes('mutation CardComment')) return route.continue();
    lose = false;
    await route.fetch();
    await route.abort();
  });
  await page.getByLabel('Write a comment').fill('Only once');
  await button(page, 'Comment').click();
  await expect(page.getByRole('alert')).toContainText('cannot be reached');
  expect(await scene.read(card, 'commentCount')).toEqual({ commentCount: 1 });
  await button(page, 'Comment').click();
  await expect(page.getByLabel('Write a comment')).toBeEmpty();
  expect(await scene.read(card, 'commentCount')).toEqual({ commentCount: 1 });
});

test('a run shows its log as it grows, its spend, and how it ended', async ({ page, scene }) => {
  const agent = await scene.agent();
  const card = await scene.card('Compile', { assignee: agent.name, contract: { budget: { tokens: 10_000 } } });
  const run = await scene.claim(card, agent);
  await open(page, scene.path(card));
  await button(page, 'Runs').click();

  await scene.write('runLogAppend', { run, text: '\x1b[32mone\x1b[0m\n' }, agent.token);
  await expect(page.getByRole('log')).toHaveText('one');
  await scene.write('runLogAppend', { run, text: '<b>two</b>\n' }, agent.token);
  await expect(page.getByRole('log')).toHaveText('one <b>two</b>');

  await scene.write(
    'cardFinish',
    { card, run, outcome: 'FAILED', fatal: true, result: 'No compiler', tokens: 2500 },
    agent.token,
  );
  await expect(page.getByRole('list', { name: 'Runs' })).toContainText(/Failed.*2\.5K tokens.*No compiler/);
  await expect(page.getByRole('region', { name: 'Contract' })).toContainText('2.5K / 10K');
  await button(page, 'Context').click();
  await expect(panel(page).locator('pre')).toContainText('No compiler');

  await page.goto(`/stuck?board=${scene.board}`);
  await page.getByRole('link', { name: /Compile/ }).click();
  await page.getByRole('complementary', { name: 'Card' }).getByRole('button', { name: 'Unblock' }).click();
  await expect(button(page, 'Status: Ready')).toBeVisible();
});

test('a person sends reviewed work back, and then approves it', async ({ page, scene }) => {
  const [author, reviewer] = [await scene.agent(), await scene.agent()];
  const card = await scene.card('Essay', { assignee: author.name });
  const finish = async (more: object) =>
    scene.write(
      'cardFinish',
      { card, run: await scene.claim(card, author), outcome: 'DONE', result: 'Written', ...more },
      author.token,
    );
  await finish({ reviewer: reviewer.name });
  await open(page, scene.path(card));

  await button(page, 'Request changes…').click();
  await submit(page, 'Send back', { 'What must change': 'Shorter' });
  await expect(tile(page, card)).toContainText('Round 2');
  await finish({});
  await button(page, 'Approve').click();
  await expect.poll(() => scene.read(card, 'status rounds')).toEqual({ status: 'DONE', rounds: 1 });
});

test('a person approves, starts and finishes a card by hand', async ({ page, scene }) => {
  const card = await scene.card('Sign the lease', { status: 'BLOCKED' });
  await open(page, scene.path(card));
  await button(page, 'Approve').click();
  await button(page, 'Start').click();
  await button(page, 'Finish…').click();
  await submit(page, 'Finish', { Result: 'Signed' });
  await expect(titles(page, 'Done')).toHaveText(['Sign the lease']);
  await expect(panel(page)).toContainText('ResultSigned');
});

test('a link to a card that is not there says so', async ({ page, scene }) => {
  await open(page, scene.path('t_000000000000'));
  await expect(panel(page).getByRole('alert')).toContainText('t_000000000000');
});
