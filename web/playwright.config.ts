import { defineConfig } from '@playwright/test';
import { launchOptions } from './e2e/chromium';

export default defineConfig({
  testDir: 'e2e',
  testMatch: '**/*.spec.ts',
  // Each worker runs a server, a PostgreSQL and a browser.
  workers: 2,
  forbidOnly: true,
  timeout: 120_000,
  expect: { timeout: 20_000 },
  reporter: 'list',
  use: { launchOptions, viewport: { width: 1440, height: 900 }, screenshot: 'only-on-failure' },
});
