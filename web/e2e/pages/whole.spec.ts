import { atBothWidths, button, expect, goTo, open, operationsOf, pick, submit, test } from './fixtures';
import { uniqueName } from './scene';

atBothWidths(() => {
  test('lanes count all their cards, and show them', async ({ page, scene }) => {
    const [one, two] = [await scene.agent({ name: uniqueName('a') }), await scene.agent({ name: uniqueName('b') })];
    await scene.cards(230, (index) => ({ assignee: index < 210 ? one.name : two.name }));
    await open(page, `${scene.path()}&lanes=assignee`);
    const heads = page.locator('.lane-head');
    await expect(heads).toHaveText([
      `${one.name} 210, of which 200 are read so far`,
      `${two.name} 20, of which 0 are read so far`,
    ]);
    await button(page, 'Show more in Ready').click();
    await expect(heads).toHaveText([`${one.name} 210`, `${two.name} 20`]);
    await button(page, '10 more').click();
    await expect(page.getByRole('list', { name: `Ready, ${two.name}` }).getByRole('link')).toHaveCount(20);
  });

  test('My work and Stuck show every card as they are scrolled', async ({ page, scene }) => {
    await scene.cards(150);
    for (const path of ['/work', '/stuck']) {
      await open(page, `${path}?board=${scene.board}`);
      await expect(async () => {
        await page.locator('main').evaluate((main) => main.scrollTo(0, main.scrollHeight));
        await expect(page.locator('.rows > li')).toHaveCount(150, { timeout: 500 });
      }).toPass();
    }
  });

  test('a project shows who is on what, what is blocked, its spend and its longest chain', async ({ page, scene }) => {
    const [agent, project] = [await scene.agent(), uniqueName('plan')];
    await scene.write('projectCreate', { slug: project, name: project });
    for (const slug of ['front', 'back']) await scene.write('featureCreate', { project, slug, name: slug });
    const [front, back] = ['front', 'back'].map((feature) => ({ project, feature }));
    const first = await scene.card('Dig', { ...back, assignee: agent.name });
    await scene.write('cardHeartbeat', { card: first, run: await scene.claim(first, agent), costUsd: 2 }, agent.token);
    await scene.card('Paint', { ...front, deps: [await scene.card('Build', { project, deps: [first] })] });
    await scene.card('Sweep', { ...back, deps: [first] });
    await scene.write('cardMove', { card: await scene.card('Permit', front), status: 'BLOCKED', note: 'No stamp' });
    await open(page, '/projects');
    const section = page.getByRole('region', { name: project });
    await expect(section).toContainText(
      new RegExp(`front0 / 2.*PermitNo stamp.*back0 / 2\\$2.00 in 30 daysDig${agent.name}`),
    );
    expect((await section.locator('.feature .meter i').first().boundingBox())?.width).toBe(0);
    await button(section, 'Dependencies').click();
    await expect(section.locator('.graph [aria-current=true]')).toHaveText(['Digback', 'Build', 'Paintfront']);
  });

  test('a board that is taken away goes at once, and a member is offered no settings', async ({
    page,
    context,
    scene,
  }) => {
    const [person, team] = [await scene.agent({ runtime: 'human' }), uniqueName('team')];
    await scene.write('teamCreate', { slug: team, name: team });
    await scene.signIn(context, person.name);
    const card = await scene.card('Private soon');
    await open(page, '/team/boards');
    await expect(page.getByRole('list', { name: 'Boards' })).toContainText(scene.board);
    await expect(page.getByRole('main').getByRole('button')).toHaveCount(0);
    await open(page, scene.path(card));
    await expect(page.getByText('Private soon').last()).toBeVisible();
    await scene.write('boardUpdate', { board: scene.board, team });
    await expect(page.getByText('Private soon')).toHaveCount(0);
  });

  test('a card that is made under a label filter shows, and the address names the board', async ({ page, scene }) => {
    await scene.write('labelCreate', { board: scene.board, name: 'bug' });
    await open(page, `${scene.path()}&label=bug`);
    await button(page, 'New card').click();
    await submit(page, 'Create card', { Title: 'Crash' });
    await expect(page.locator('.tile')).toContainText(/Crash.*bug/);
    await goTo(page, 'Team');
    await page.getByRole('link', { name: 'Board', exact: true }).click();
    await expect(page).toHaveURL(scene.path());
  });

  test('tokens that no longer work say so, and a lane’s coming shows', async ({ page, scene }) => {
    const [agent, gone] = [await scene.agent(), await scene.agent()];
    const row = (hasText: string) => page.getByRole('listitem').filter({ hasText });
    await open(page, '/team');
    await scene.write('cardClaim', {}, agent.token);
    await expect(row(agent.name)).toContainText('Idle');
    await scene.write('tokenCreate', {
      member: agent.name,
      label: scene.board,
      expiresAt: new Date(Date.now() + 10_000),
    });
    await page.getByRole('link', { name: 'Tokens' }).click();
    await scene.write('memberUpdate', { member: gone.name, disabled: true });
    await expect(row(scene.board)).toContainText('Expired');
    await expect(row(gone.name)).toContainText('Member disabled');
  });
});

test('a view outlasts the renaming of its label and its assignee', async ({ page, scene }) => {
  const agent = await scene.agent();
  await scene.write('labelCreate', { board: scene.board, name: 'bug' });
  await scene.card('Crash', { labels: ['bug'], assignee: agent.name });
  await scene.card('Other');
  await open(page, `${scene.path()}&label=bug&assignee=${agent.name}`);
  await button(page, 'Views').click();
  await pick(page, 'Save this view');
  await submit(page, 'Save', { Name: 'Bugs' });
  await scene.write('labelUpdate', { board: scene.board, label: 'bug', name: 'defect' });
  await scene.write('memberUpdate', { member: agent.name, name: uniqueName('renamed') });
  await open(page, scene.path());
  await button(page, 'Views').click();
  await pick(page, 'Bugs');
  await expect(page.locator('.tile-title')).toHaveText(['Crash']);
});

test('a page that is first opened in an outage comes by itself', async ({ page, scene }) => {
  await open(page, scene.path());
  await page.route('**/*', (route) => route.abort());
  await goTo(page, 'Stats');
  await expect(page.getByText('This could not be shown')).toBeVisible();
  await page.unroute('**/*');
  await expect(page.getByRole('heading', { name: 'Stats' })).toBeVisible();
});

test('no page polls', async ({ page, scene }) => {
  await scene.card('Still');
  await page.clock.install({ time: new Date().setHours(12, 0, 0, 0) }); // Stats reads again at midnight.
  const sent = operationsOf(page);
  const unanswered = new Set<unknown>();
  page.on('request', (request) => unanswered.add(request));
  page.on('requestfinished', (request) => unanswered.delete(request));
  page.on('requestfailed', (request) => unanswered.delete(request));
  for (const path of [scene.path(), '/inbox', '/work', '/projects', '/team', '/team/channels', '/stuck', '/stats']) {
    // With the feeds silent, only a timer could make it read.
    await page.routeWebSocket('/graphql', () => undefined);
    await page.goto('about:blank');
    unanswered.clear();
    await page.goto(path);
    await expect(page.getByRole('heading', { level: 1 })).toBeAttached();
    await expect(async () => {
      expect(unanswered.size).toBe(0);
      sent.length = 0;
      await page.waitForTimeout(1000);
      expect(sent).toEqual([]);
    }).toPass();
    await page.clock.runFor(9000);
    await page.clock.fastForward(120_000);
    await page.evaluate(() => fetch('/readyz'));
    // A socket that never answers is taken for a lost one, after which the session is checked.
    expect(
      sent.filter((name) => name !== 'Workspace'),
      path,
    ).toEqual([]);
  }
});
