import { hold } from './dragging';
import {
  atBothWidths,
  button,
  centre,
  expect,
  open,
  panel,
  phone,
  pick,
  slowLine,
  submit,
  test,
  tile,
  titles,
} from './fixtures';
import { uniqueName } from './scene';

test('empty columns fold, so that Done is on the screen, and others fold on request', async ({ page, scene }) => {
  for (const status of ['TRIAGE', 'BLOCKED', 'READY'] as const)
    await scene.card(`A long title for a card in ${status}`, { status });
  const done = await scene.card('Finished');
  await scene.write('cardMove', { card: done, status: 'DONE' });
  await open(page, scene.path());
  await expect(tile(page, done)).toBeInViewport({ ratio: 1 });
  await button(page.getByRole('heading'), 'Done 1').click();
  await page.reload();
  await expect(titles(page, 'Ready')).toHaveCount(1);
  await expect(tile(page, done)).toBeHidden();
});

test('a drop in another column lands where it was dropped, and Undo puts it back in its place', async ({
  page,
  scene,
}) => {
  const [, lower] = [await scene.card('Upper'), await scene.card('Lower')];
  const [moved] = [
    await scene.card('Moved', { status: 'TRIAGE', priority: 1 }),
    await scene.card('Stays', { status: 'TRIAGE' }),
  ];
  await open(page, scene.path());
  const { x, y } = await centre(tile(page, lower));
  await hold(page, moved, { x, y: y - 20 });
  await expect(page.locator(`[data-card="${lower}"]`)).toHaveAttribute('data-drop', 'before');
  await page.mouse.up();
  await expect(button(page, 'Undo')).toBeVisible();
  await expect(titles(page, 'Ready')).toHaveText(['Upper', 'Moved', 'Lower']);
  await button(page, 'Undo').click();
  await expect.poll(() => scene.read(moved, 'status priority')).toEqual({ status: 'TRIAGE', priority: 1 });
  await expect(titles(page, 'Triage')).toHaveText(['Moved', 'Stays']);
});

test('reordering by keyboard loses no key on a slow line', async ({ page, scene }) => {
  await scene.cards(4);
  await open(page, scene.path());
  await expect(titles(page, 'Ready')).toHaveCount(4);
  await slowLine(page);
  await page.keyboard.type('j jj  j kk k ');
  const order = ['Card 2', 'Card 1', 'Card 3', 'Card 0'];
  await expect(titles(page, 'Ready')).toHaveText(order);
  const stored = `{ cards(filter: { board: "${scene.board}" }) { nodes { title } } }`;
  await expect
    .poll(() => scene.server.graphql(stored))
    .toEqual({ cards: { nodes: order.map((title) => ({ title })) } });
});

test('several cards are forced into one of the board’s own columns', async ({ page, scene }) => {
  await scene.write('columnCreate', { board: scene.board, name: 'Next', status: 'READY', wipLimit: 1 });
  const cards = [await scene.card('One'), await scene.card('Two')];
  await open(page, scene.path());
  for (const card of cards) await tile(page, card).click({ modifiers: ['Shift'] });
  await page.keyboard.press('m');
  await pick(page, 'Next (force)');
  await submit(page, 'Force the move');
  await expect(titles(page, 'Next')).toHaveText(['One', 'Two']);
});

test('a card’s panel draws from the board’s copy in the frame after the click', async ({ page, scene }) => {
  const card = await scene.card('At once');
  await open(page, scene.path(await scene.card('Loads the panel’s code')));
  await button(page, 'Close the card').click();
  await slowLine(page);
  const shown = await tile(page, card).evaluate(async (link: HTMLElement) => {
    link.click();
    await new Promise(requestAnimationFrame);
    return document.querySelector('.panel h2')?.textContent;
  });
  expect(shown).toBe('At once');
});

atBothWidths(() => {
  test('filters take several values, and a view is saved and shown as a list', async ({ page, scene }) => {
    const agent = await scene.agent();
    await scene.card('Hers', { assignee: agent.name, kind: 'DOC' });
    await scene.card('Free', { kind: 'SPEC' });
    await scene.card('Other kind');
    await scene.card('Other person', { assignee: 'owner', kind: 'DOC' });
    await open(page, `${scene.path()}&kind=doc&kind=spec&layout=list`);
    if (await button(page, 'Filters').isVisible()) await button(page, 'Filters').click();
    await button(page, 'Filter by assignee').click();
    for (const name of [agent.name, 'Nobody']) await pick(page, name);
    await page.keyboard.press('Escape');
    await expect(titles(page, 'Ready')).toHaveText(['Hers', 'Free']);
    await button(page, 'Views').click();
    await pick(page, 'Save this view');
    await submit(page, 'Save', { Name: 'Writing' });

    await open(page, '/team');
    await button(page, 'Search and commands').click();
    await pick(page, 'Show Writing');
    await expect(page.locator('[data-layout=list] .tile-title')).toHaveText(['Hers', 'Free']);
  });

  test('a review card shows the work, and takes the decision', async ({ page, scene }) => {
    const agent = await scene.agent();
    const card = await scene.card('Essay', { assignee: agent.name });
    const report = {
      card,
      run: await scene.claim(card, agent),
      outcome: 'DONE',
      result: 'Nine pages',
      reviewer: 'owner',
    };
    await scene.write('cardFinish', report, agent.token);
    const { dependents } = await scene.read<{ dependents: { nodes: { id: string }[] } }>(
      card,
      'dependents { nodes { id } }',
    );
    await open(page, scene.path(dependents.nodes[0]?.id));
    await expect(page.getByRole('group', { name: 'To review' })).toContainText(/Essay.*Nine pages/);
    await expect(button(panel(page), 'Request changes…')).toBeVisible();
    await button(panel(page), 'Approve').click();
    await expect.poll(() => scene.read(card, 'status')).toEqual({ status: 'DONE' });
  });

  test('each stuck card has a button that frees it', async ({ page, scene }) => {
    const agent = await scene.agent();
    await scene.write('cardClaim', {}, agent.token);
    const hers = { assignee: agent.name };
    const dropped = await scene.card('Dropped');
    await scene.card('Orphan', { ...hers, deps: [dropped] });
    await scene.write('cardMove', { card: dropped, status: 'ARCHIVED' });
    await scene.card('By hand', { ...hers, autoDispatch: false });
    for (const status of ['TRIAGE', 'BLOCKED', 'SCHEDULED'] as const) await scene.card(status, { ...hers, status });
    await scene.write('cardMove', { card: await scene.card('Stopped', hers), status: 'BLOCKED' });
    await scene.card('Nobody’s');
    await open(page, `/stuck?board=${scene.board}`);
    await page.getByRole('link', { name: 'Read it, to approve it' }).click();
    await button(panel(page), 'Approve').click();
    await button(page, 'Close the card').click();
    for (const name of ['Stop waiting for it', 'Let its agent take it', 'Accept', 'Unblock', 'Let it go']) {
      await button(page, name).click();
      await expect(button(page, name)).toBeHidden(); // The rows below move up as it leaves.
    }
    await button(page, 'Give it to someone…').click();
    await pick(page, agent.name);
    await expect(page.getByText('Nothing is stuck')).toBeVisible();
  });

  test('a team that is named in Japanese gets a slug', async ({ page, scene }) => {
    const name = `開発${uniqueName('').replace(/[a-z-]/g, '部')}`;
    await open(page, '/team/channels');
    await button(page, 'New team').click();
    await submit(page, 'Save', { Name: name });
    expect(JSON.stringify(await scene.server.graphql('{ teams { slug name } }'))).toMatch(
      new RegExp(`"team-\\w+","name":"${name}"`),
    );
  });
});

test.describe('on a phone', () => {
  test.use(phone);

  test('the board opens on a column with cards, goes to what is searched for, and installs', async ({
    page,
    context,
    scene,
  }) => {
    const [ready, done] = [await scene.card('Apple'), await scene.card('Pear')];
    await scene.write('cardMove', { card: done, status: 'DONE' });
    await open(page, scene.path());
    await expect(tile(page, ready)).toBeInViewport({ ratio: 1 });
    await page.getByLabel('Filter by text').fill('pear');
    await expect(tile(page, done)).toBeInViewport({ ratio: 1 });
    const browser = await context.newCDPSession(page);
    const { installabilityErrors } = await browser.send('Page.getInstallabilityErrors');
    expect(installabilityErrors.filter(({ errorId }) => errorId !== 'in-incognito')).toEqual([]);
    expect((await browser.send('Page.getAppManifest')).data).toContain('standalone');
  });
});
