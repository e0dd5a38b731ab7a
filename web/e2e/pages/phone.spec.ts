import { button, cell, centre, expect, open, panel, phone, submit, test, tile, titles } from './fixtures';

test.use(phone);

test('a card is created, commented on and archived with a finger', async ({ page, scene }) => {
  await scene.card('Stays');
  await open(page, scene.path());
  await button(page, 'New card').tap();
  await submit(page, 'Create card', { Title: 'From the train' });
  await page.getByRole('link', { name: /From the train/ }).tap();
  expect((await panel(page).boundingBox())?.width).toBe(390);
  await page.getByLabel('Write a comment').fill('Sent from a tunnel');
  await button(page, 'Comment').tap();
  await expect(page.getByRole('list', { name: 'Comments' })).toContainText('Sent from a tunnel');
  await button(page, 'Close the card').tap();

  await button(page, 'Select cards').tap();
  await page.getByRole('link', { name: /From the train/ }).tap();
  await button(page, 'Archive').tap();
  await expect(titles(page, 'Ready')).toHaveText(['Stays']);
});

test('a finger that rests on a card drags it', async ({ page, context, scene }) => {
  const card = await scene.card('Carry me');
  await open(page, scene.path());
  await button(page.getByRole('navigation'), 'Ready 1').tap();
  await expect(tile(page, card)).toBeInViewport({ ratio: 1 });

  const screen = await context.newCDPSession(page);
  const from = await centre(tile(page, card));
  await screen.send('Input.dispatchTouchEvent', { type: 'touchStart', touchPoints: [from] });
  await expect(cell(page, 'Running')).toHaveAttribute('data-legal', 'true');
  for (const x of [250, 300, 345])
    await screen.send('Input.dispatchTouchEvent', { type: 'touchMove', touchPoints: [{ x, y: from.y }] });
  await expect(cell(page, 'Running')).toHaveAttribute('data-over', 'true');
  await screen.send('Input.dispatchTouchEvent', { type: 'touchEnd', touchPoints: [] });
  await expect(titles(page, 'Running')).toHaveText(['Carry me']);
});
