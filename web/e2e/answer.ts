// The person's part in a Go test of a whole night. Its arguments are a sign-in link, and a notification's link.
import { chromium, expect } from '@playwright/test';
import { launchOptions } from './chromium';
import { button, phone } from './pages/fixtures';

const timeout = 180_000;
const browser = await chromium.launch(launchOptions);
try {
  const page = await browser.newPage(phone);
  page.setDefaultTimeout(timeout);
  await page.goto(process.argv[2] ?? '');
  await button(page, 'New card').waitFor();
  await page.goto(process.argv[3] ?? '');
  await button(page, 'Euros').tap();
  await expect(page.getByText('That has been dealt with')).toBeVisible({ timeout });
} finally {
  await browser.close();
}
