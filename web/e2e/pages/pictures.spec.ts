import type { Locator, Route } from '@playwright/test';
import { button, expect, open, panel, submit, test } from './fixtures';
import { patchOf, uniqueName } from './scene';

const drawing = (width: number) =>
  `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="60"><circle cx="30" cy="30" r="25" fill="teal"/></svg>`;

/** Pastes or drops an image, which a test knows again by its width. */
const give = (target: Locator, type: 'paste' | 'drop', name: string, width: number) =>
  target.evaluate(
    (element, { type, name, content }) => {
      const data = new DataTransfer();
      data.items.add(new File([content], name));
      const init = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data };
      element.dispatchEvent(type === 'paste' ? new ClipboardEvent(type, init) : new DragEvent(type, init));
    },
    { type, name, content: drawing(width) },
  );

const widths = (within: Locator) =>
  expect.poll(() => within.locator('img').evaluateAll((all: HTMLImageElement[]) => all.map((one) => one.naturalWidth)));

test('a new card waits for its files, which outlast a reload, and a comment shows its own', async ({ page, scene }) => {
  await open(page, scene.path());
  await button(page, 'New card').click();
  await page.getByLabel('Title').fill('Like this');
  const arrived = page.waitForResponse(/api\/uploads/);
  await give(page.getByLabel('Description'), 'paste', 'first.svg', 61);
  await arrived;
  await page.reload();
  await button(page, 'New card').click();
  await expect(page.getByRole('group', { name: 'Files' })).toContainText('first.svg');

  const held: Route[] = [];
  await page.route(/api\/uploads/, (route) => held.push(route), { times: 1 });
  await give(page.getByLabel('Title'), 'drop', 'second.svg', 62);
  await button(page, 'Create card').click();
  await expect(button(page, 'Create card')).toHaveAttribute('aria-busy', 'true');
  await expect.poll(() => held.length).toBe(1);
  await held[0]?.continue();
  await page.getByRole('link', { name: 'View' }).click();
  await widths(page.getByRole('region', { name: 'Attachments' })).toEqual([61, 62]);

  await give(page.getByLabel('Write a comment'), 'paste', 'third.svg', 63);
  await button(panel(page).locator('[data-form=comment]'), 'Comment').click();
  await widths(page.getByRole('list', { name: 'Comments' })).toEqual([63]);
  await expect(panel(page).getByRole('group', { name: 'Files' })).not.toContainText('third.svg');
});

test('a file that is pasted in an outage is kept, and sent with its form', async ({ page, scene }) => {
  await open(page, scene.path(await scene.card('Like this')));
  await page.route(/api\/uploads/, (route) => route.abort(), { times: 1 });
  const failed = page.waitForEvent('requestfailed');
  await give(page.getByLabel('Write a comment'), 'paste', 'shot.svg', 61);
  await failed;
  await page.getByLabel('Write a comment').fill('Here');
  await button(panel(page).locator('[data-form=comment]'), 'Comment').click();
  await widths(page.getByRole('list', { name: 'Comments' })).toEqual([61]);
});

test('a new card that is cancelled while it waits for a file is not made', async ({ page, scene }) => {
  await open(page, scene.path());
  const held: Route[] = [];
  await page.route(/api\/uploads/, (route) => held.push(route));
  await button(page, 'New card').click();
  await page.getByLabel('Title').fill('A mistake');
  await give(page.getByLabel('Title'), 'drop', 'large.svg', 61);
  await button(page, 'Create card').click();
  await button(page, 'Cancel').click();
  await expect.poll(() => held.length).toBe(1);
  await held[0]?.continue();
  await expect(page.getByText('Nothing was sent')).toBeVisible();
  await expect(page.locator('.tile')).toHaveCount(0);
});

test('an answer and a request for changes take files, which go on the card that is worked on', async ({
  page,
  scene,
}) => {
  await scene.beAlone();
  const [repo, agent] = [scene.board, await scene.agent()];
  await scene.write('repoSet', { name: repo, reviewer: 'owner' });
  const card = await scene.card('A wider logo', { assignee: agent.name, repo });
  const expectFiles = async (...names: string[]) =>
    expect(await scene.read(card, 'attachments { name }')).toEqual({ attachments: names.map((name) => ({ name })) });

  await scene.write('cardAsk', { card, question: 'How wide?' }, agent.token);
  await open(page, '/inbox');
  await give(page.getByLabel('Your answer'), 'paste', 'answer.svg', 61);
  await page.getByLabel('Your answer').fill('Like this');
  // The file goes first, and only once.
  await page.route('/graphql', (route) =>
    route.request().postData()?.includes('mutation CardAnswer') ? route.abort() : route.fallback(),
  );
  await button(page, 'Answer').click();
  await expect(page.getByRole('alert')).toContainText('cannot be reached');
  await page.unroute('/graphql');
  await button(page, 'Answer').click();
  await expect(page.getByText('Nothing needs you')).toBeVisible();
  await expectFiles('answer.svg');

  await scene.submit(card, agent, repo, '1', { patch: patchOf('first') });
  await give(page.getByLabel('Your notes'), 'drop', 'notes.svg', 62);
  await page.getByLabel('Your notes').fill('Wider');
  await button(page, 'Request changes').click();
  await expect(page.getByText('Nothing needs you')).toBeVisible();
  await expectFiles('answer.svg', 'notes.svg');

  await scene.submit(card, agent, repo, '2', { patch: patchOf('second') });
  await open(page, scene.path(card));
  await button(panel(page), 'Request changes…').click();
  await give(page.getByLabel('What must change'), 'paste', 'panel.svg', 63);
  await submit(page, 'Send back', { 'What must change': 'Wider still' });
  await expectFiles('answer.svg', 'notes.svg', 'panel.svg');

  await scene.write('cardAsk', { card, question: 'And how tall?' }, agent.token);
  await give(page.getByLabel('Your answer'), 'paste', 'late.svg', 64);
  await scene.write('cardAnswer', { card, answer: 'As it is' });
  await button(page.getByRole('group', { name: 'Unsent reply' }), 'Comment').click();
  await widths(page.getByRole('list', { name: 'Comments' })).toEqual([61, 62, 63, 64]);
  await scene.write('boardDelete', { board: scene.board, force: true });
  await scene.write('repoDelete', { repo });
});

test('a diff shows a changed image before and after', async ({ page, scene }) => {
  const [repo, agent] = [uniqueName('repo'), await scene.agent()];
  await scene.write('repoSet', { name: repo, reviewer: 'owner' });
  const card = await scene.card('A wider logo', { assignee: agent.name, repo });
  for (const width of [70, 140])
    await fetch(`${scene.server.url}/api/uploads?id=${width}&name=image`, {
      method: 'POST',
      headers: { Authorization: `Bearer ${agent.token}` },
      body: drawing(width),
    });
  const file = { path: 'art/logo.svg', added: 0, removed: 0, binary: true, leftOut: false };
  await scene.submit(card, agent, repo, 'b', { files: [{ ...file, oldImage: '70', newImage: '140' }] });
  await open(page, scene.path(card));
  await widths(page.getByRole('figure', { name: 'Before' })).toEqual([70]);
  await widths(page.getByRole('figure', { name: 'After' })).toEqual([140]);
});
