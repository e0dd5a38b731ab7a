import { test as base } from '@playwright/test';
import { BoardServer } from './server';

export { expect } from '@playwright/test';

/** Gives tests `server`. The tests of one worker share it, so each makes its own board and members. */
export const test = base.extend<object, { server: BoardServer }>({
  server: [
    async ({}, use) => {
      const server = await BoardServer.create();
      await use(server);
      await server.destroy();
    },
    { scope: 'worker', timeout: 120_000 },
  ],
});
