import { auditServer } from 'graphql-http';
import { expect, test } from '../fixtures';

test('the server passes every audit of GraphQL over HTTP', async ({ server }) => {
  const results = await auditServer({
    url: `${server.url}/graphql`,
    fetchFn: (url: string, init?: RequestInit) => {
      const headers = new Headers(init?.headers);
      headers.set('Authorization', `Bearer ${server.ownerToken}`);
      return fetch(url, { ...init, headers });
    },
  });

  expect(results.length).toBeGreaterThan(50);
  const failures = results.flatMap((result) => (result.status === 'ok' ? [] : `${result.name}: ${result.reason}`));
  expect(failures).toEqual([]);
});
