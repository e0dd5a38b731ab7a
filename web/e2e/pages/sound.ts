import { AxeBuilder } from '@axe-core/playwright';
import type { Page } from '@playwright/test';
import { expect } from './fixtures';

/** Axe finds nothing, and nothing is wider than the screen. */
export async function expectSound(page: Page, view = page.url()) {
  const { violations } = await new AxeBuilder({ page })
    .setLegacyMode()
    .options({ resultTypes: ['violations'] })
    .analyze();
  expect
    .soft(
      violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`)),
      view,
    )
    .toEqual([]);
  const tooWide = await page
    .locator('html, main, aside, dialog')
    .evaluateAll((all) => all.filter((one) => one.scrollWidth > one.clientWidth).map((one) => one.tagName));
  expect.soft(tooWide, `${view} scrolls sideways`).toEqual([]);
}
