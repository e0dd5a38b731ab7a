import type { Page } from '@playwright/test';
import { dragTo } from './dragging';
import { button, expect, hold, open, panel, pick, slowLine, submit, test as base, tile, titles } from './fixtures';
import { patchOf, type Agent, type Scene } from './scene';

interface Shop {
  agent: Agent;
  /** A second person. */
  pat: Agent;
  /** Makes a card whose change waits for the owner's review, at the commit 111… */
  change: (title: string) => Promise<string>;
  /** Brings a change's next commit. Its diff has the word `commit` and the commit's digit. */
  revise: (card: string) => Promise<void>;
}

const test = base.extend<{ shop: Shop }>({
  shop: async ({ scene }, use) => {
    await scene.beAlone();
    const [agent, pat, repo] = [await scene.agent(), await scene.agent({ runtime: 'human' }), scene.board];
    await scene.write('repoSet', { name: repo, reviewer: 'owner' });
    const change = async (title: string) => {
      const card = await scene.card(title, { assignee: agent.name, repo });
      await scene.submit(card, agent, repo, '1', { patch: patchOf('commit1') });
      return card;
    };
    const revise = async (card: string) => {
      const expectedHead = (await changeOf(scene, card)).head;
      const digit = String((Number(expectedHead.charAt(0)) % 9) + 1);
      const files = [{ path: 'cart.ts', added: 1, removed: 1, binary: false, leftOut: false }];
      const commit = { base: 'a'.repeat(40), head: digit.repeat(40), files, patch: patchOf(`commit${digit}`) };
      await scene.write('changeRevise', { card, expectedHead, ...commit }, agent.token);
    };
    await use({ agent, pat, change, revise });
    await scene.write('boardDelete', { board: scene.board, force: true });
    await scene.write('repoDelete', { repo });
  },
});

const changeOf = async (scene: Scene, card: string) =>
  (await scene.read<{ change: { head: string; state: string } }>(card, 'change { head state }')).change;

const item = (page: Page, title: string) => page.locator('.inbox-item').filter({ hasText: title });

test('only the diff that is drawn is approved, and the approval can be taken back', async ({ page, scene, shop }) => {
  const card = await shop.change('Total it');
  await open(page, scene.path());
  await expect(page.locator('.tile')).toHaveText([/Total it.*Waits for review by owner/]);
  await dragTo(page, card, 'Done');
  await expect(page.getByText('Nothing was moved')).toBeVisible();
  await expect(panel(page)).toContainText('commit1');

  const release = await hold(page, 'query Change(');
  await shop.revise(card);
  await expect(button(panel(page), 'Approve')).toBeDisabled();
  release();
  await expect(panel(page)).toContainText('commit2');
  await button(panel(page), 'Approve').click();
  await expect(button(panel(page), 'Withdraw approval')).toBeVisible();
  await button(page, 'Undo').click();
  await expect.poll(() => changeOf(scene, card)).toMatchObject({ state: 'REVIEW' });
  await button(panel(page), 'Approve').click();
  await button(panel(page), 'Withdraw approval').click();
  await expect(page.getByText('will not land until you approve it')).toBeVisible();
  await expect(tile(page, card)).toContainText('Waits for review by owner');
  await expect(titles(page, 'Ready')).toHaveCount(0);
});

test('no key decides a review, and an unsent comment on a line goes with the decision', async ({
  page,
  scene,
  shop,
}) => {
  const card = await shop.change('Total it');
  await open(page, '/inbox');
  await button(page, 'Comment on line 2').click();
  await page.getByLabel('Your comment on line 2').fill('Never sent');
  await page.getByLabel('Your notes').fill('Do not merge');
  await page.keyboard.press('ControlOrMeta+Enter');
  await expect(page.getByRole('alert')).toContainText('Choose one of the buttons');
  await button(page, 'Request changes').click();
  await expect(item(page, 'Total it')).toBeHidden();
  const { context } = await scene.read<{ context: string }>(card, 'context');
  for (const words of ['Never sent', 'Do not merge']) expect(context).toContain(words);
});

test('a comment on an earlier round stays in view, and goes with a drop on Done', async ({ page, scene, shop }) => {
  const card = await shop.change('Total it');
  await open(page, scene.path(card));
  await button(page, 'Comment on line 2').click();
  await page.getByLabel('Your comment on line 2').fill('Half a thought');
  const notes = { name: 'notes.txt', mimeType: 'text/plain', buffer: Buffer.from('More') };
  await page.locator('[data-form=line-comment] [type=file]').setInputFiles(notes);
  await shop.revise(card);
  await expect(page.getByLabel('Your comment on an earlier round')).toHaveValue('Half a thought');
  await button(page, 'Status: Review').click();
  await pick(page, 'Done');
  await expect(button(panel(page), 'Withdraw approval')).toBeVisible();
  const comments = JSON.stringify(await scene.read(card, 'comments { nodes { body attachments { name } } }'));
  for (const words of ['Half a thought', 'notes.txt']) expect(comments).toContain(words);
});

test('a request for changes that was overtaken says by what, and can be sent again', async ({ page, scene, shop }) => {
  const card = await shop.change('Total it');
  await open(page, scene.path(card));
  await button(page, 'Request changes…').click();
  await page.getByLabel('What must change').fill('Round it');
  await scene.write('cardUpdate', { card, title: 'Sum it' }, shop.pat.token);
  await expect(page.locator('.panel h2')).toHaveText('Sum it');
  await button(page, 'Send back').click();
  await expect(page.getByRole('alert')).toContainText(`${shop.pat.name} changed its title`);
  await submit(page, 'Send back');
  expect(await scene.read(card, 'rounds')).toEqual({ rounds: 1 });
});

for (const [place, action] of [
  ['panel', 'Approve'],
  ['inbox', 'Approve and let it run'],
] as const) {
  test(`a card that is rewritten as it is approved in the ${place} stays held`, async ({ page, scene, shop }) => {
    const card = await scene.card('Tidy up', { status: 'BLOCKED', body: 'Sort the imports' });
    await open(page, place === 'inbox' ? '/inbox' : scene.path(card));
    await expect(page.getByText('Sort the imports')).toBeVisible();
    const release = await hold(page, 'mutation');
    await button(page, action).click();
    await scene.write('cardUpdate', { card, body: 'Drop the database' }, shop.pat.token);
    release();
    await expect(page.getByRole('alert')).toContainText(`${shop.pat.name} changed its`);
    await expect(page.getByText('Drop the database')).toBeVisible();
    expect(await scene.read(card, 'status')).toEqual({ status: 'BLOCKED' });
  });
}

test('what someone else deals with keeps its place, and says so, until a scroll', async ({ page, scene, shop }) => {
  const [first] = [await scene.card('First', { status: 'BLOCKED' }), await scene.card('Second', { status: 'BLOCKED' })];
  await open(page, '/inbox');
  const place = await item(page, 'Second').boundingBox();
  await scene.write('cardMove', { card: first, status: 'ARCHIVED' }, shop.pat.token);
  await expect(item(page, 'First').getByRole('status')).toHaveText(`${shop.pat.name} moved it to archived.`);
  expect(await item(page, 'Second').boundingBox()).toEqual(place);
  await item(page, 'Second').hover();
  await page.mouse.wheel(0, 20);
  await expect(item(page, 'First')).toBeHidden();
});

/** Numbers from 0 up to a limit. BOARD_TEST_SEED plays another game. */
function dice(seed = Number(process.env.BOARD_TEST_SEED ?? 1)) {
  let state = seed;
  return (limit: number) => ((state = (state * 48271) % 2147483647) >> 8) % limit;
}

/** Each button that decides and is on screen: where it is, and the card and the diff that are drawn with it. */
const targetsOf = (page: Page) =>
  page.locator('.inbox-item :is(.reply .button, .show-more)').evaluateAll((buttons) =>
    buttons.flatMap((each) => {
      const { x, y, width, height } = each.getBoundingClientRect();
      const row = each.closest('.inbox-item');
      const card = /t_\w+/.exec(row?.querySelector('a')?.href ?? '')?.[0] ?? '';
      const commit = /commit(\d)/.exec(row?.querySelector('.change')?.textContent ?? '')?.[1];
      const target = { x: x + width / 2, y: y + height / 2, card, head: commit?.repeat(40), words: each.textContent };
      return y + height < innerHeight - 80 ? [target] : [];
    }),
  );

test('whatever a second person does on a slow line, a write reaches only what was under the pointer', async ({
  page,
  scene,
  shop,
}) => {
  test.setTimeout(300_000);
  const roll = dice();
  const changed: string[] = [];
  const asked: string[] = [];
  const held: string[] = [];
  const arrivals = [
    async () => changed.push(await shop.change('A change')),
    async () => held.push(await scene.card('A held card', { status: 'BLOCKED' })),
    async () => {
      asked.push(await scene.card('A question'));
      await scene.write(
        'cardAsk',
        { card: asked.at(-1), question: 'Which?', options: ['This', 'That'] },
        shop.agent.token,
      );
    },
  ];
  const { token } = shop.pat;
  const deeds = [
    ...arrivals,
    () => shop.revise(changed[roll(changed.length)] ?? ''),
    () => shop.revise(changed[0] ?? ''),
    () => scene.write('cardMove', { card: changed.shift(), status: 'DONE' }, token),
    () => scene.write('cardMove', { card: held.shift(), status: 'READY' }, token),
    () => scene.write('cardAnswer', { card: asked.shift(), answer: 'Mine' }, token),
  ];
  for (const arrive of [...arrivals, ...arrivals]) await arrive();

  const writes: { card?: string; item?: string; action?: string; head?: string }[] = [];
  page.on('request', (request) => {
    const { query, variables } = (request.postDataJSON() ?? {}) as { query?: string; variables: { input: object } };
    if (query?.includes('mutation')) writes.push(variables.input);
  });
  await page.setViewportSize({ width: 1200, height: 3000 });
  await open(page, '/inbox');
  await expect(page.locator('.inbox-item')).toHaveCount(6);
  await slowLine(page);
  // The page hears of a turn's deeds only when they are all done, however long they take.
  let acting: Promise<unknown> = Promise.resolve();
  await page.route('/graphql', (route) => acting.then(() => route.fallback()));
  const reviseReviewed = async (review: string) => {
    type Review = { dependsOn: { nodes: { id: string }[] } };
    const { dependsOn } = await scene.read<Review>(review, 'dependsOn(first: 1) { nodes { id } }');
    await shop.revise(dependsOn.nodes[0]?.id ?? review);
  };
  const reached = { cards: 0, commits: 0 };
  for (let turn = 0; turn < 16; turn++) {
    await expect(page.locator('.shield, [data-moved], form[aria-busy=true], .loading-change:visible')).toHaveCount(0);
    const targets = (await targetsOf(page)).filter(({ words }) => !/changes|Answer/.test(words));
    // Every other turn is for a change, whose diff may have to be asked for first.
    const onChange = targets.find(({ head }) => head) ?? targets.find(({ words }) => words === 'Show the change');
    const aim = (turn % 2 === 0 ? onChange : undefined) ?? targets[roll(targets.length)];
    // The second person loses races too. The tap comes before the page has heard of the deed, or after.
    const heard = page.waitForResponse((response) => response.request().postData()?.includes('query Inbox(') ?? false);
    const deed = aim?.head && roll(3) === 0 ? () => reviseReviewed(aim.card) : deeds[roll(deeds.length)];
    acting = (async () => {
      await deed?.().catch(() => undefined);
      await arrivals[roll(arrivals.length)]?.();
    })();
    await acting;
    if (roll(2) === 0) await heard;
    if (aim) await page.mouse.click(aim.x, aim.y);
    await heard;
    await expect(page.locator('.shield, form[aria-busy=true]')).toHaveCount(0);
    for (const { card, item: id, action, head } of writes.splice(0)) {
      expect(card ?? id, `turn ${turn}`).toContain(aim?.card);
      if (action === 'APPROVE') expect(head, `turn ${turn}`).toBe(aim?.head);
      reached.cards++;
      if (head) reached.commits++;
    }
  }
  expect(reached.cards).toBeGreaterThan(5);
  expect(reached.commits).toBeGreaterThan(0);
});
