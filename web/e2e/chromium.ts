import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import type { LaunchOptions } from '@playwright/test';

const names = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable'];

/** BOARD_TEST_CHROMIUM, else the first Chromium on PATH, else the one that `playwright install` fetched. */
const executablePath =
  process.env.BOARD_TEST_CHROMIUM ??
  (process.env.PATH ?? '')
    .split(delimiter)
    .flatMap((folder) => names.map((name) => join(folder, name)))
    .find((file) => existsSync(file));

export const launchOptions: LaunchOptions = { executablePath, args: ['--disable-gpu', '--disable-quic'] };
