import type { Page } from '@playwright/test';
import { cell, centre, expect, tile } from './fixtures';

export async function hold(page: Page, id: string, over: { x: number; y: number }) {
  const from = await centre(tile(page, id));
  await page.mouse.move(from.x, from.y);
  await page.mouse.down();
  await page.mouse.move(from.x + 10, from.y, { steps: 2 });
  await expect(page.locator('.cell[data-legal]').first()).toBeVisible();
  await page.mouse.move(over.x, over.y, { steps: 4 });
}

export async function dragTo(page: Page, id: string, column: string) {
  await hold(page, id, await centre(cell(page, column)));
  await expect(cell(page, column)).toHaveAttribute('data-over', 'true');
  await page.mouse.up();
}
