import { createHash } from 'node:crypto';
import { ApolloClient, gql, HttpLink, InMemoryCache } from '@apollo/client';
import { PersistedQueryLink } from '@apollo/client/link/persisted-queries';
import { expect, test } from '../fixtures';

for (const useGETForHashedQueries of [false, true]) {
  test(`a stock Apollo client sends each query's text once, with hashes by ${useGETForHashedQueries ? 'GET' : 'POST'}`, async ({
    server,
  }) => {
    const sentText: boolean[] = [];
    const http = new HttpLink({
      uri: `${server.url}/graphql`,
      headers: { Authorization: `Bearer ${server.ownerToken}` },
      fetch: (url, options) => {
        sentText.push(typeof options?.body === 'string' && options.body.includes('"query"'));
        return fetch(url, options);
      },
    });
    const sha256 = (text: string) => createHash('sha256').update(text).digest('hex');
    const cache = new InMemoryCache();
    const client = new ApolloClient({
      cache,
      link: new PersistedQueryLink({ sha256, useGETForHashedQueries }).concat(http),
    });
    const query = gql(`query Me${String(useGETForHashedQueries)} { me { id name } }`);
    for (let i = 0; i < 2; i++) {
      const { data } = await client.query({ query, fetchPolicy: 'network-only' });
      expect(data).toMatchObject({ me: { name: 'owner' } });
    }
    expect(sentText).toEqual([false, true, false]);
    expect(Object.keys(cache.extract())).toContain('Member:member:1');
  });
}
