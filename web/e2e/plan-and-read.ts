// The person's part in the Go test of a goal's night. Its arguments are a sign-in link, and "evening" or "morning".
import { chromium, expect as impatient, type Page } from '@playwright/test';
import { launchOptions } from './chromium';
import { button } from './pages/fixtures';

const timeout = 180_000;
const expect = impatient.configure({ timeout });

async function evening(page: Page) {
  await button(page, 'New card').click();
  await page.getByLabel('Title').fill('Build the shop');
  await page.getByLabel('Plan', { exact: true }).check();
  await button(page, 'Plan it').click();

  await page.getByRole('link', { name: 'Inbox' }).click();
  const cards = page.getByRole('list', { name: 'Proposed cards' }).last().getByRole('listitem');
  await expect(cards).toContainText(['All of it at once']);
  await page.getByLabel('Your notes').fill('Make the cards smaller');
  await button(page, 'Request changes').click();
  await expect(cards).toHaveCount(12);
  await button(page, 'Approve the plan').click();
  await expect(button(page, 'Approve the plan')).toBeHidden();
}

async function morning(page: Page) {
  await page.getByRole('link', { name: 'Inbox' }).click();
  const reading = page.getByRole('region', { name: 'Changes of Build the shop' });
  const read = async (part: number, line: string) => {
    await expect(reading.getByRole('heading', { level: 2 })).toContainText(`Part ${String(part).padStart(2, '0')}`);
    await expect(reading.locator('.line')).toHaveText([new RegExp(line)]);
  };
  const redone = reading.getByRole('button', { name: '2: Part 02', exact: true });
  await expect(reading).toContainText('12 changes to read');
  for (let part = 1; part <= 12; part++) {
    await read(part, 'built');
    if (part === 2) await reading.getByLabel('Your notes').fill('Make it final');
    // With nothing left to read, the row would go, and Part 02 would come back as the first of a new one.
    if (part === 12) await expect(redone).toBeVisible();
    await reading.getByRole('button', { name: part === 2 ? 'Request changes' : /^Approve/ }).click();
  }

  await redone.click();
  await expect(reading.locator('.line').last()).toContainText('final');
  await reading.getByRole('button', { name: /^Approve/ }).click();
  await expect(reading.getByRole('button', { name: /^Approve/ })).toBeHidden();
}

const browser = await chromium.launch(launchOptions);
try {
  const page = await browser.newPage();
  page.setDefaultTimeout(timeout);
  await page.goto(process.argv[2] ?? '');
  await (process.argv[3] === 'evening' ? evening : morning)(page);
} finally {
  await browser.close();
}
