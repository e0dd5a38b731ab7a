import type { Locator, Route } from '@playwright/test';
import { button, expect, open, panel, test } from './fixtures';
import { uniqueName } from './scene';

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
