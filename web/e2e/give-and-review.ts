// The person's part in a Go test that runs real agent programs. Its argument is a sign-in link.
import { chromium, expect as impatient } from '@playwright/test';
import { launchOptions } from './chromium';
import { button, goTo } from './pages/fixtures';

const timeout = 180_000;
const expect = impatient.configure({ timeout });
const browser = await chromium.launch(launchOptions);
try {
  const page = await browser.newPage();
  page.setDefaultTimeout(timeout);
  await page.goto(process.argv[2] ?? '');
  await button(page, 'New card').click();
  await page.getByLabel('Title').fill('Total it');
  await page.getByRole('dialog').getByLabel('Assignee').selectOption('ada');
  await button(page, 'Create card').click();

  await page.getByRole('link', { name: 'Inbox' }).click();
  await button(page, 'Comment on line 1').click();
  await page.getByLabel('Your comment on line 1').fill('Make it final');
  await button(page, 'Comment').click();
  await expect(page.locator('.hunk .post')).toBeVisible();
  await button(page, /changes$/).click();
  await expect(page.locator('.line')).toContainText('final');
  await button(page, /^Approve/).click();

  await goTo(page, 'Landing');
  await expect(page.getByRole('list', { name: 'Landed' })).toContainText('Total it');
} finally {
  await browser.close();
}
