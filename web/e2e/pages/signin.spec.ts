import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { TOTP } from 'otpauth';
import { button, connection, expect, open, submit, test } from './fixtures';
import { uniqueName } from './scene';

const password = 'a long enough phrase';

test('a link signs in once', async ({ page, context, scene }) => {
  await context.clearCookies();
  const link = await scene.loginPath();
  await open(page, link);
  await expect(page).toHaveURL(/\/\?board=/);

  await context.clearCookies();
  await page.goto(link);
  await expect(page.getByRole('alert')).toContainText(/link/i);
  await expect(page).toHaveURL('/login');
});

test('a password and a code sign in, and the code works once', async ({ page, context, scene }) => {
  const name = uniqueName('person');
  await scene.write('memberCreate', { name, runtime: 'human' });
  await context.clearCookies();
  await open(page, await scene.loginPath(name));

  await page.getByRole('link', { name: `Account of ${name}` }).click();
  await button(page, 'Set a password').click();
  await expect(page.getByRole('img', { name: 'QR code for an authenticator app' })).toBeVisible();
  const authenticator = new TOTP({ secret: await page.getByRole('dialog').locator('pre').innerText() });
  await submit(page, 'Save', { 'New password': password, 'Authenticator code': authenticator.generate() });
  await button(page, 'Sign out').click();
  await expect(page).toHaveURL('/login');

  // Enrolment used up the present code. The next one is within the allowance for clocks that differ.
  const code = authenticator.generate({ timestamp: Date.now() + 30_000 });
  const signIn = async () => {
    await page.getByLabel('Name').fill(name);
    await page.getByLabel('Password').fill(password);
    await page.getByLabel('Authenticator code').fill(code);
    await button(page, 'Sign in').click();
  };
  await page.goto('/account');
  await signIn();
  await expect(page.getByText(`Signed in as ${name}`)).toBeVisible();
  await expect(connection(page)).toHaveText('Live');

  await button(page, 'Sign out').click();
  await expect(page).toHaveURL('/login');
  await signIn();
  await expect(page.getByRole('alert')).toBeVisible();
  await expect(connection(page)).toBeHidden();
});

test('a device that is signed out from another goes back to sign-in', async ({ page, context, browser, scene }) => {
  const name = uniqueName('person');
  await scene.write('memberCreate', { name, runtime: 'human' });
  await context.clearCookies();
  await open(page, await scene.loginPath(name));
  await page.goto('/account');
  await button(page, 'Sign in another device').click();

  const other = await browser.newPage();
  await open(other, await page.getByRole('dialog').locator('pre').innerText());
  await page.reload();
  await button(page, 'Sign it out').click();
  await expect(page.getByRole('list', { name: 'Devices' }).getByRole('listitem')).toHaveCount(1);
  await expect(other.getByRole('heading', { name: 'Sign in to Board' })).toBeVisible();
  await other.close();
});

test('a server on another port gets the cookie, and can do nothing with it', async ({ page, scene }) => {
  await open(page, await scene.loginPath());
  let cookie = '';
  const preview = createServer((request, response) => {
    cookie ||= request.headers.cookie ?? '';
    response.end('<script>document.write("Storage: " + localStorage.length)</script>');
  });
  await once(preview.listen(0, '127.0.0.1'), 'listening');
  await page.goto(`http://127.0.0.1:${String((preview.address() as AddressInfo).port)}`);
  await expect(page.getByText('Storage: 0')).toBeVisible();
  preview.close();

  expect(cookie).toContain('board_session=');
  const answer = await fetch(`${scene.server.url}/graphql`, {
    method: 'POST',
    headers: { cookie, 'content-type': 'application/json' },
    body: JSON.stringify({ query: '{ me { name } }' }),
  });
  expect(answer.status).toBe(401);
});
