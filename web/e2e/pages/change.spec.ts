import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { button, expect, open, panel, phone, test } from './fixtures';

const patch = (word: string) => `diff --git a/cart.ts b/cart.ts
--- a/cart.ts
+++ b/cart.ts
@@ -1,2 +1,2 @@
 const total = 1;
-const old = 2;
+const ${word} = '<b>${'long '.repeat(40)}</b>';
`;
const counts = { added: 1, removed: 1, binary: false, leftOut: false };
const files = [
  { ...counts, path: 'cart.ts' },
  { ...counts, path: 'logo.png', binary: true },
  { ...counts, path: 'data.json', leftOut: true },
];

for (const [name, options] of Object.entries({ desk: {}, phone })) {
  test.describe(`at a ${name}`, () => {
    test.use(options);

    test('a change is read, commented on, sent back and approved from the inbox', async ({ page, scene }) => {
      const [agent, repo] = [await scene.agent(), scene.board];
      await scene.write('repoSet', { name: repo, reviewer: 'owner' });
      const card = await scene.card('Total it', { assignee: agent.name, repo });
      const submit = async (head: string, more: object) => {
        const claim = { card, repos: [repo] };
        const { run } = await scene.write<{ run: { id: string } }>('cardClaim', claim, agent.token, 'run { id }');
        const checks = [{ name: 'tests', passed: true, seconds: 4, output: 'ok' }];
        const change = { card, run: run.id, base: 'a'.repeat(40), head: head.repeat(40), files, checks, ...more };
        await scene.write('changeSubmit', change, agent.token);
      };
      await submit('b', { patch: patch('first') });
      await open(page, '/inbox');
      const item = page.getByRole('listitem').filter({ hasText: scene.board }).first();
      await expect(item).toContainText(/tests passed.*<b>long.*logo.pngBinary.*data.jsonToo large/);
      await expect(item.locator('.hljs-keyword').first()).toHaveText('const');
      expect(await page.locator('main').evaluate((main) => main.scrollWidth - main.clientWidth)).toBe(0);
      await button(item, 'Comment on line 2').click();
      await item.getByLabel('Your comment on line 2').fill('Name it second');
      await button(item, 'Comment').click();
      await expect(item.locator('.hunk .post')).toContainText('Name it second');
      await button(item, /changes$/).click();
      await expect(item).toBeHidden();
      expect((await scene.read<{ context: string }>(card, 'context')).context).toMatch(/cart.ts", line 2/);

      await submit('c', { patch: patch('second'), roundPatch: patch('since') });
      await expect(item).toContainText(/An earlier round, line 2.*second/);
      await button(item, 'Since the last round').click();
      await expect(item).toContainText('const since');
      await button(item, /^Approve/).click();
      await expect(item).toBeHidden();
      await page.getByRole('link', { name: 'Landing' }).click();
      await page
        .getByRole('region', { name: repo })
        .getByRole('link', { name: /Total it/ })
        .click();
      await expect(panel(page)).toContainText('Waits to land');
      await scene.write('cardMove', { card, status: 'ARCHIVED' });
      await scene.write('repoDelete', { repo });
    });
  });
}

test('the demo lands each of its cards, past a failed check, a conflict and a review', async () => {
  test.slow();
  const demo = promisify(execFile)(join(import.meta.dirname, '../../../demo/run'), {
    env: { ...process.env, DEMO_PAUSE: '1' },
  });
  const { stdout, stderr } = await demo;
  expect(stderr).toMatch(/"tests" failed/);
  expect(stderr).toMatch(/It conflicts with main/);
  expect(stderr).toMatch(/See the comment on README.md/);
  expect(stdout.match(/ Land t_/g)).toHaveLength(4);
});
