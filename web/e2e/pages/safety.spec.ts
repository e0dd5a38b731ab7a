import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Page } from '@playwright/test';
import { button, expect, open, panel, test, tile } from './fixtures';
import type { Scene } from './scene';

const markup = '<img src=x onerror="document.title=1"><script>document.title=1</script>';

test('script and HTML in a title, a body and a comment stay text', async ({ page, scene }) => {
  const body = `${markup}\n\n[a link](javascript:void(0)) ![a picture](https://pictures.invalid/a.png)`;
  const card = await scene.card(markup, { body });
  await scene.write('cardComment', { card, body });
  await open(page, scene.path(card));

  await expect(tile(page, card)).toContainText(markup);
  await expect(panel(page).getByText(markup)).toHaveCount(3);
  await expect(panel(page).getByRole('link', { name: 'a picture' })).toHaveCount(2);
  await button(page, 'Timeline').click();
  await expect(page.getByRole('list', { name: 'Timeline' })).toContainText(markup);
  await button(page, 'Comments 1').click();
  await expect(page.locator(':is(main, aside) :is(img, script, [href^=javascript])')).toHaveCount(0);
});

test('the policy stops an inline script', async ({ page }) => {
  await page.goto('/login');
  await expect(page.addScriptTag({ content: 'document.title = "ran"' })).rejects.toThrow('Content Security Policy');
});

/** From whatever page is open, writes a card in each way that a browser allows, and asks over a websocket who it is. */
function useCookie(page: Page, { server, board }: Scene, title: string): Promise<string> {
  const query = `mutation { cardCreate(input: { board: "${board}", title: "${title}" }) { __typename } }`;
  return page.evaluate(
    async ({ url, query }) => {
      const post = { method: 'POST', credentials: 'include', body: JSON.stringify({ query }) } as const;
      await Promise.allSettled([
        fetch(url, { ...post, headers: { 'Content-Type': 'application/json' } }),
        fetch(url, { ...post, mode: 'no-cors' }),
        fetch(`${url}?query=${encodeURIComponent(query)}`, { credentials: 'include', mode: 'no-cors' }),
      ]);
      const socket = new WebSocket(url.replace('http', 'ws'), 'graphql-transport-ws');
      return new Promise<string>((resolve) => {
        socket.onopen = () => socket.send('{"type":"connection_init"}');
        socket.onclose = () => resolve('refused');
        socket.onmessage = ({ data }: MessageEvent<string>) => {
          if (data.includes('connection_ack'))
            socket.send('{"id":"1","type":"subscribe","payload":{"query":"{me{name}}"}}');
          else resolve(data.includes('"owner"') ? 'owner' : 'refused');
        };
      });
    },
    { url: `${server.url}/graphql`, query },
  );
}

test('the cookie counts for nothing in a write or a websocket from another origin', async ({ page, scene }) => {
  // Another port of the same host is the same site, so the browser does send the cookie.
  const other = createServer((_, response) => response.end('Another origin')).listen(0, '127.0.0.1');
  await once(other, 'listening');
  await page.goto(`http://127.0.0.1:${(other.address() as AddressInfo).port}/`);
  expect(await useCookie(page, scene, 'Foreign')).toBe('refused');
  other.close();

  await open(page, scene.path());
  expect(await useCookie(page, scene, 'Own')).toBe('owner');
  await page.reload();
  await expect(page.locator('.tile-title')).toHaveText(['Own']);
});
