import type { Page } from '@playwright/test';
import { atBothWidths, button, expect, hold, open, panel, pick, submit, test as base, tile, titles } from './fixtures';
import { patchOf, type Agent, type Scene } from './scene';
import { expectSound } from './sound';

const nodes = [
  { node: 'store', title: 'Store refunds', body: 'Add a table.\n\n- [ ] A refund outlasts a restart' },
  { node: 'api', title: 'Offer refunds in the API', body: 'Add `POST /refunds`.', after: ['store'] },
  { node: 'mail', title: 'Mail the customer about a refund', after: ['store'] },
  { node: 'page', title: 'Add the button', contract: { verification: 'Press it' }, after: ['api', 'mail'] },
];

interface Shop {
  agent: Agent;
  /** A second person. */
  pat: Agent;
  repo: string;
  /** Makes the goal "Refunds", whose plan waits for approval. */
  plan: (cards?: typeof nodes) => Promise<{ goal: string; cards: string[] }>;
}

const test = base.extend<{ shop: Shop }>({
  shop: async ({ scene }, use) => {
    await scene.beAlone();
    const [agent, pat, repo] = [await scene.agent(), await scene.agent({ runtime: 'human' }), scene.board];
    await scene.write('repoSet', { name: repo, reviewer: 'owner' });
    const plan = async (cards = nodes) => {
      const goal = await scene.card('Refunds', { kind: 'GOAL', repo, contract: { budget: { usd: 20 } } });
      const proposal = await scene.propose(goal, agent, cards, [repo]);
      // Its lane asks for work, on a board that has none. With no lane, a ready card would soon be in the inbox.
      await scene.write('cardClaim', { board: 'main', anyAgent: true, repos: [repo] }, agent.token);
      return { goal, cards: proposal };
    };
    await use({ agent, pat, repo, plan });
    await scene.write('boardDelete', { board: scene.board, force: true });
    await scene.write('repoDelete', { repo });
    await scene.stopLane(agent);
  },
});

async function approvePlan(scene: Scene, card: string) {
  const { goal } = await scene.read<{ goal: { planVersion: string } }>(card, 'goal { planVersion }');
  await scene.write('planApprove', { card, version: goal.planVersion });
}

/** Three cards of an approved goal, whose changes came in last first. Each diff has its card's node. */
async function night(scene: Scene, shop: Shop) {
  const { goal, cards } = await shop.plan(nodes.slice(0, 3).map((node) => ({ ...node, after: [] })));
  await approvePlan(scene, goal);
  for (const [index, card] of [...cards.entries()].reverse()) {
    const name = nodes[index]?.node ?? '';
    await scene.submit(card, shop.agent, shop.repo, '1', { patch: patchOf(name), result: `I built the ${name}.` });
  }
  return { goal, cards };
}

const proposed = (page: Page) => page.getByRole('list', { name: 'Proposed cards' }).getByRole('link');
const reading = (page: Page) => page.getByRole('region', { name: 'Changes of Refunds' });
const statesOf = (scene: Scene, cards: string[]) =>
  Promise.all(
    cards.map(async (id) => (await scene.read<{ change: { state: string } }>(id, 'change { state }')).change.state),
  );

atBothWidths(() => {
  test('Plan makes a goal, with its files and its budget', async ({ page, scene, shop }) => {
    await open(page, scene.path());
    await button(page, 'New card').click();
    await page.getByLabel('Title').fill('Refunds');
    await page.getByLabel('Plan', { exact: true }).check();
    await page
      .locator('[type=file]')
      .setInputFiles({ name: 'terms.txt', mimeType: 'text/plain', buffer: Buffer.from('30 days') });
    await page.getByLabel('Budget in dollars').fill('12.5');
    await expectSound(page);
    await submit(page, 'Plan it');
    await expect(page.locator('.tile')).toHaveText([/Any agent.*Refunds.*Up to \$12\.50/]);
    const goal = (await page.locator('.tile').getAttribute('data-card')) ?? '';
    expect(await scene.read(goal, 'kind repo attachments { name }')).toEqual({
      kind: 'GOAL',
      repo: shop.repo,
      attachments: [{ name: 'terms.txt' }],
    });
  });

  test('a plan is edited, reordered, cut and approved in the inbox', async ({ page, scene, shop }) => {
    const { goal, cards } = await shop.plan();
    await open(page, '/inbox');
    await expect(page.locator('.inbox-item')).toHaveText([/The store comes first.*4 cards proposed.*\$0\.25 of \$20/]);
    await expect(page.getByRole('group', { name: 'Dependency graph' }).getByRole('link')).toHaveCount(4);
    await expect(page.getByText('After 2, 3')).toBeVisible();
    await expectSound(page);

    await expect(button(page, 'Move up: Offer refunds in the API')).toBeDisabled();
    await button(page, 'Move up: Mail the customer about a refund').click();
    await expect(proposed(page)).toHaveText([/Store/, /Mail/, /API/, /button/]);
    await button(page, 'Edit: Store refunds').click();
    await submit(page, 'Save', { Title: 'Keep refunds' });
    await button(page, 'Drop: Add the button').click();
    await expect(proposed(page)).toHaveCount(3);
    await button(page, 'Undo').click();
    await expect(proposed(page)).toHaveCount(4);
    await button(page, 'Drop: Offer refunds in the API').click();
    await expect(proposed(page)).toHaveText(['1. Keep refunds', /Mail/, /button/]);
    await expectSound(page);
    await button(page, 'Approve the plan').click();
    await expect(page.getByText('Nothing needs you')).toBeVisible();
    const statuses = await Promise.all([goal, ...cards].map((id) => scene.read<{ status: string }>(id, 'status')));
    expect(statuses.map(({ status }) => status)).toEqual(['TODO', 'READY', 'ARCHIVED', 'TODO', 'TODO']);
  });

  test('a goal’s tile and panel follow its cards, and so does the digest', async ({ page, scene, shop }) => {
    const { goal, cards } = await shop.plan();
    const [first = ''] = cards;
    await open(page, scene.path(goal));
    await expect(proposed(page)).toHaveCount(4);
    await expect(page.locator('.tile')).toHaveCount(1);
    await expectSound(page);
    await button(panel(page), 'Approve the plan').click();
    await expect(panel(page)).toContainText('0 of 4 done');

    const run = await scene.claim(first, shop.agent, [shop.repo]);
    await scene.write('cardHeartbeat', { card: first, run, costUsd: 1.5 }, shop.agent.token);
    const rows = page.getByRole('list', { name: 'Its cards' }).getByRole('listitem');
    await expect(rows).toHaveText([/is on it/, /Waits for “Store refunds”/, /Waits for/, /Waits for/]);
    await expect(page.getByRole('region', { name: 'Goal' })).toContainText('$1.75 of $20.00');
    await expect(page.getByRole('region', { name: 'Contract' })).toContainText('$1.75 / $20.00');
    await expectSound(page);
    await button(page, 'Close the card').click();
    await expect(tile(page, goal)).toContainText(/0 of 4 done.*\$1\.75 of \$20\.00.*Running: “Store refunds”/);
    await scene.write('cardMove', { card: first, status: 'DONE', force: true });
    await expect(tile(page, goal)).toContainText(/1 of 4 done.*Ready: “Offer refunds/);
    await expectSound(page);

    await scene.write('cardMove', { card: await scene.card('A chore'), status: 'DONE' });
    await open(page, '/digest');
    const finished = (group: string) =>
      page.getByRole('group', { name: group }).getByRole('list', { name: 'Finished' });
    await expect(finished('Refunds').getByRole('link')).toHaveText([/Store refunds/]);
    await expect(finished('Other cards').getByRole('link')).toHaveText([/A chore/]);
    await expectSound(page);
  });

  test('a goal’s changes are one item, read in order, and each decision leads to the next', async ({
    page,
    scene,
    shop,
  }) => {
    const { goal, cards } = await night(scene, shop);
    await scene.card('Something else', { status: 'BLOCKED' });
    await open(page, scene.path(goal));
    await page.getByRole('link', { name: 'Read its changes in order' }).click();
    await expect(page.locator('.inbox-item')).toHaveText([
      /3 changes to read.*I built the store.*tests passed.*const store/,
    ]);
    await expectSound(page);
    await button(page, 'Approve and land it').click();
    await expect(reading(page)).toContainText('const api');
    await expect(reading(page).getByRole('heading', { level: 2 })).toBeInViewport();
    await page.getByLabel('Your notes').fill('Refuse a second refund');
    await button(page, 'Next').click();
    await expect(page.getByRole('group', { name: 'Unsent reply' })).toBeHidden();
    await expect(reading(page)).toContainText('const mail');
    await button(page, 'Approve and land it').click();
    await expect(reading(page)).toContainText('const api');
    await expect(page.getByLabel('Your notes')).toHaveValue('Refuse a second refund');
    await expectSound(page);
    await button(page, 'Request changes').click();
    await expect(page.getByText('Nothing of that goal needs you')).toBeVisible();
    expect(await statesOf(scene, cards)).toEqual(['QUEUED', 'RETURNED', 'QUEUED']);
  });
});

test('the keyboard reads a goal’s changes, and approves only one that is drawn', async ({ page, scene, shop }) => {
  const { cards } = await night(scene, shop);
  const settled = async (word: string) => {
    await expect(reading(page)).toContainText(`const ${word}`);
    await expect(page.locator('[data-moved]')).toHaveCount(0);
  };
  await open(page, '/inbox');
  await settled('store');
  await page.keyboard.press('j');
  const release = await hold(page, 'query Change(');
  await page.keyboard.press('Shift+A');
  await expect(reading(page)).toContainText('I built the api.');
  await expect(page.locator('[data-moved]')).toHaveCount(0);
  await page.keyboard.press('Shift+A');
  release();
  await settled('api');
  await page.keyboard.press('r');
  await page.keyboard.type('Add a limit');
  await page.keyboard.press('Tab');
  await page.keyboard.press('Enter');
  await settled('mail');
  await page.keyboard.press('k');
  await expect(reading(page).getByRole('status')).toHaveText('owner asked for changes.');
  await page.keyboard.press('j');

  await scene.write('cardMove', { card: cards[2], status: 'DONE' }, shop.pat.token);
  await expect(reading(page).getByRole('status')).toContainText(`${shop.pat.name} approved it`);
  expect(await statesOf(scene, cards)).toEqual(['QUEUED', 'RETURNED', 'QUEUED']);
  expect((await scene.read<{ context: string }>(cards[1] ?? '', 'context')).context).toContain('Add a limit');
});

test('on a slow line, a decision does not take the keys from notes that are being typed', async ({
  page,
  scene,
  shop,
}) => {
  const { cards } = await night(scene, shop);
  await scene.write('cardAsk', { card: await scene.card('A chore'), question: 'Which?' }, shop.agent.token);
  await open(page, '/inbox');
  const typeWhileApproving = async (left: string, box: string, goThere?: () => Promise<void>) => {
    const release = await hold(page, 'mutation');
    await button(page, 'Approve and land it').click();
    await goThere?.();
    await page.getByLabel(box).fill('Use the ');
    release();
    await expect(reading(page)).toContainText(left);
    await expect(page.locator('[data-moved], .shield')).toHaveCount(0);
    await page.keyboard.press('Shift+A');
    await expect(page.getByLabel(box)).toHaveValue('Use the A');
  };
  await typeWhileApproving('2 changes to read', 'Your notes', () => button(page, 'Next').click());
  await typeWhileApproving('1 change to read', 'Your answer');
  expect(await statesOf(scene, cards)).toEqual(['QUEUED', 'QUEUED', 'REVIEW']);
});

test('notes on a change keep their text and the focus when its next round comes', async ({ page, scene, shop }) => {
  const [first = ''] = (await night(scene, shop)).cards;
  await open(page, '/inbox');
  await page.getByLabel('Your notes').fill('Please ');
  await scene.write('cardRedo', { card: first, notes: 'Again' }, shop.pat.token);
  await scene.submit(first, shop.agent, shop.repo, '2', { patch: patchOf('again') });
  await expect(reading(page)).toContainText('const again');
  await page.keyboard.type('just add a limit');
  await expect(page.getByLabel('Your notes')).toHaveValue('Please just add a limit');
});

test('a goal’s spend stays current beside its changes', async ({ page, scene, shop }) => {
  const { goal } = await night(scene, shop);
  const card = await scene.card('One more', { parent: goal, repo: shop.repo });
  const run = await scene.claim(card, shop.agent, [shop.repo]);
  await open(page, '/inbox');
  await expect(reading(page)).toContainText('const store');
  await scene.write('cardHeartbeat', { card, run, costUsd: 1.5 }, shop.agent.token);
  await expect(reading(page)).toContainText('$1.75 of $20.00');
});

test('each change to a plan is named, also after one of my own', async ({ page, scene, shop }) => {
  const { goal, cards } = await shop.plan();
  await open(page, '/inbox');
  await button(page, 'Edit: Store refunds').click();
  await submit(page, 'Save', { Title: 'Keep refunds' });
  const notice = page.getByText('Since you opened this plan');
  await expect(notice).toContainText('card 1 has changed.');
  await scene.write('cardUpdate', { card: cards[0], body: 'Drop the orders' }, shop.pat.token);
  await expect(notice).toContainText('card 1 has changed 2 times');
  await scene.write('cardUpdate', { card: cards[3], contract: { budget: { usd: 3 } } }, shop.pat.token);
  await expect(notice).toContainText('card 4 has changed');
  await expect(page.getByRole('list', { name: 'Proposed cards' })).toContainText('up to $3.00');
  await scene.write('cardMove', { card: cards[2], before: cards[1] }, shop.pat.token);
  await expect(notice).toContainText('the order has changed');
  await scene.write('cardUpdate', { card: goal, contract: { budget: { usd: 200 } } }, shop.pat.token);
  await expect(notice).toContainText('the budget has changed');
});

test('a plan that someone else sends back stays as it was drawn, beside the next', async ({ page, scene, shop }) => {
  const { goal } = await shop.plan();
  await open(page, '/inbox');
  await expect(proposed(page)).toHaveCount(4);
  await scene.write('cardRedo', { card: goal, notes: 'One card is enough' }, shop.pat.token);
  await expect(page.getByText(`${shop.pat.name} asked for changes`)).toBeVisible();
  await scene.propose(goal, shop.agent, [{ node: 'all', title: 'All of it' }], [shop.repo]);
  await expect(proposed(page)).toHaveText([/Store/, /API/, /Mail/, /button/, '1. All of it']);
  await expect(button(page, /^Drop:/)).toHaveCount(1);
});

test('goals are in the Kind filter and the list of keys only once there is one', async ({ page, scene, shop }) => {
  const expectMentions = async (count: number) => {
    for (const show of [() => button(page, 'Filter by kind').click(), () => page.keyboard.press('?')]) {
      await open(page, scene.path());
      const asked = page.waitForResponse((answer) => /query AnyGoal/.test(answer.request().postData() ?? ''));
      await show();
      await asked;
      await expect(page.getByRole('dialog').getByText(/goal/i)).toHaveCount(count);
    }
  };
  await expectMentions(0);
  await shop.plan();
  await expectMentions(1);
});

test('a plan that is edited as it is approved does not start, and changes can be asked for', async ({
  page,
  scene,
  shop,
}) => {
  const { goal, cards } = await shop.plan();
  await open(page, '/inbox');
  const release = await hold(page, 'mutation');
  await button(page, 'Approve the plan').click();
  await scene.write('cardUpdate', { card: cards[2], body: 'Mail everyone' }, shop.pat.token);
  release();
  await expect(page.getByRole('alert')).toContainText(
    'The plan of “Refunds” is no longer at the version that you read',
  );
  await expect(page.getByText('Since you opened this plan, card 3 has changed.')).toBeVisible();
  expect(await scene.read(cards[0] ?? '', 'proposed')).toEqual({ proposed: true });

  await page.getByLabel('Your notes').fill('One card is enough');
  await button(page, 'Request changes').click();
  await expect(page.getByText('Nothing needs you')).toBeVisible();
  expect((await scene.read<{ context: string }>(goal, 'context')).context).toContain('One card is enough');
  await scene.propose(goal, shop.agent, [{ node: 'all', title: 'All of it' }], [shop.repo]);
  await expect(proposed(page)).toHaveText(['1. All of it']);
  await expect(page.getByText('Since you opened')).toBeHidden();
});

test('archiving a goal asks first, and takes its cards with it', async ({ page, scene, shop }) => {
  const { goal } = await shop.plan();
  await approvePlan(scene, goal);
  await open(page, scene.path(goal));
  await expect(titles(page, 'Ready')).toHaveText(['Store refunds']);
  await expect(panel(page)).toContainText('0 of 4 done');
  await page.keyboard.press('e');
  await expect(page.getByRole('dialog')).toContainText('their runs are cancelled');
  await submit(page, 'Move');
  await expect(page.locator('.tile')).toHaveCount(0);
});

test('any agent is the default only while one is running, and can be a reviewer', async ({ page, scene, shop }) => {
  // The server notes that a lane has come or gone only after a few seconds.
  const running = expect.poll(async () => {
    type Roster = { members: { hasLane: boolean; takesAnyAgent: boolean }[] };
    const { members } = await scene.server.graphql<Roster>('{ members { hasLane takesAnyAgent } }');
    return members.some(({ hasLane, takesAnyAgent }) => hasLane && takesAnyAgent);
  });
  await running.toBe(false);
  await open(page, scene.path());
  await page.keyboard.press('c');
  await expect(page.getByLabel('Assignee', { exact: true })).toHaveValue('');
  await submit(page, 'Create card', { Title: 'Mine' });
  await scene.write('cardClaim', { board: 'main', anyAgent: true }, shop.agent.token);
  await running.toBe(true);
  await page.reload();
  await button(page, 'New card').click();
  await expect(page.getByLabel('Assignee', { exact: true })).toHaveValue('any');
  await submit(page, 'Create card', { Title: 'Theirs' });
  await expect(page.locator('.tile').filter({ hasText: 'Any agent' })).toHaveText([/Theirs/]);
  await page.locator('.tile').filter({ hasText: 'Mine' }).click();
  await button(page, 'Assignee: nobody').click();
  await pick(page, 'Any agent');
  await expect(button(page, 'Assignee: any agent')).toBeVisible();

  await open(page, '/landing');
  await button(page, 'Edit').click();
  await submit(page, 'Save', { Reviewer: 'any' });
  await expect(page.getByText('Reviewed by any agent')).toBeVisible();
});

test('the cards after a dropped one go on without it, and keep their order', async ({ page, scene, shop }) => {
  const { goal, cards } = await shop.plan();
  const [, api = '', , last = ''] = cards;
  await approvePlan(scene, goal);
  await scene.write('cardMove', { card: api, status: 'ARCHIVED' });
  await open(page, scene.path(last));
  await expect(panel(page).getByRole('link', { name: 'Decide in the inbox' })).toBeVisible();
  await open(page, '/stuck');
  await page.getByRole('link', { name: 'Decide in the inbox' }).click();
  await button(page, 'Archive those above it').click();
  await button(page.getByRole('dialog'), 'Cancel').click();
  await button(page, 'Go on without it').click();
  await expect
    .poll(async () => JSON.stringify(await scene.read(last, 'status dependsOn(first: 5) { nodes { title } }')))
    .toMatch(/TODO.*Store refunds/);
});

test('archiving a goal from the inbox asks first', async ({ page, scene, shop }) => {
  const { goal } = await shop.plan();
  await open(page, '/inbox');
  await expect(proposed(page)).toHaveCount(4);
  await button(page, 'Archive').click();
  await expect(page.getByRole('dialog')).toContainText('The open cards of a goal are archived with it');
  expect(await scene.read(goal, 'status')).toEqual({ status: 'REVIEW' });
  await button(page.getByRole('dialog'), 'Archive').click();
  await expect.poll(() => scene.read(goal, 'status')).toEqual({ status: 'ARCHIVED' });
});

test('an edit to a plan that has been replaced is refused, and its text stays', async ({ page, scene, shop }) => {
  const { goal } = await shop.plan();
  await open(page, '/inbox');
  await button(page, 'Edit: Store refunds').click();
  await page.getByLabel('Description').fill('Keep the reason too');
  await scene.write('cardRedo', { card: goal, notes: 'Make it one card' }, shop.pat.token);
  await scene.propose(goal, shop.agent, [{ node: 'all', title: 'All of it' }], [shop.repo]);
  await button(page.getByRole('dialog'), 'Save').click();
  await expect(page.getByRole('alert')).toContainText('no longer in the plan');
  await expect(page.getByLabel('Description')).toHaveValue('Keep the reason too');
});
