import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { atBothWidths, button, expect, goTo, open, panel, test } from './fixtures';
import { patchOf } from './scene';

atBothWidths(() => {
  test('a change is read, commented on, sent back and approved from the inbox', async ({ page, scene }) => {
    const [agent, repo] = [await scene.agent(), scene.board];
    await scene.write('repoSet', { name: repo, reviewer: 'owner' });
    const card = await scene.card('Total it', { assignee: agent.name, repo });
    const submit = (head: string, more: object) => scene.submit(card, agent, repo, head, more);
    await submit('b', { patch: patchOf('first') });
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

    await submit('c', { patch: patchOf('second'), roundPatch: patchOf('since') });
    await expect(item).toContainText(/An earlier round, line 2.*second/);
    await button(item, 'Since the last round').click();
    await expect(item).toContainText('const since');
    await button(item, /^Approve/).click();
    await expect(item).toBeHidden();
    await goTo(page, 'Landing');
    await page
      .getByRole('region', { name: repo })
      .getByRole('link', { name: /Total it/ })
      .click();
    await expect(panel(page)).toContainText('Waits to land');
    await scene.write('cardMove', { card, status: 'ARCHIVED' });
    await scene.write('repoDelete', { repo });
  });

  test('what holds work up in a repo is shown, and refused work is allowed', async ({ page, scene }) => {
    const [agent, repo] = [await scene.agent(), scene.board];
    await scene.write('repoSet', { name: repo, land: 'SQUASH' });
    const card = await scene.card('Add the logo', { assignee: agent.name, repo });
    const item = page.getByRole('listitem').filter({ hasText: scene.board }).first();
    await open(page, scene.path());
    await scene.write('repoReport', { repo, state: 'PREPARING' }, agent.token);
    await expect(page.locator(`[data-card="${card}"]`)).toContainText('Waits for the setup and checks');
    for (let time = 0; time < 2; time++) {
      const run = await scene.claim(card, agent, [repo]);
      await scene.write('changeObject', { card, run, key: 'k', text: '__big__.bin has 300 MB.' }, agent.token);
    }
    await open(page, '/inbox');
    await expect(item).toContainText('__big__.bin has 300 MB.');
    await button(item, 'Allow it as it is').click();
    await expect(item).toBeHidden();

    const counts = { added: 0, removed: 0, binary: false, leftOut: false };
    const failing = {
      checks: [
        { name: 'lint', passed: true, flaky: true, seconds: 1, output: '' },
        { name: 'tests', passed: false, failsOnBase: true, seconds: 4, output: '\x1b[31mwant 2\x1b[0m' },
      ],
      roundFiles: [
        { ...counts, path: 'logo.png', binary: true },
        { ...counts, path: 'run.sh', oldPath: 'go.sh', oldMode: '100644', newMode: '100755' },
      ],
    };
    await scene.submit(card, agent, repo, 'b', failing);
    await scene.submit(card, agent, repo, 'b', failing);
    await open(page, scene.path(card));
    await expect(panel(page)).toContainText(/Waits for the base.*Flaky.*The base fails it toowant 2/);
    await button(panel(page), 'Since the last round').click();
    await expect(panel(page)).toContainText(/logo.pngBinary.*go.sh → run.shMode 100644 → 100755/);

    await scene.write('repoReport', { repo, state: 'CHECK_FAILS', text: 'want 2, got 3' }, agent.token);
    await open(page, '/landing');
    await expect(page.getByRole('region', { name: repo })).toContainText(
      /One commit for each card.*want 2, got 3.*Waiting for the base.*Add the logo/,
    );
    await scene.write('cardMove', { card, status: 'ARCHIVED' });

    const idle = await scene.card('Look it over', { assignee: agent.name, repo, kind: 'SPEC' });
    await scene.submit(idle, agent, repo, 'a', { files: [] });
    await open(page, scene.path(idle));
    await expect(panel(page)).toContainText('It changed nothing');
    await expect(page.locator(`[data-card="${idle}"]`)).toContainText('Changed nothing');
    await scene.write('repoDelete', { repo });
  });
});

test('the demo plans a goal and lands each of its cards, past a failed check, a conflict and a review', async () => {
  test.slow();
  const demo = promisify(execFile)(join(import.meta.dirname, '../../../cmd/demo/run'), {
    env: { ...process.env, DEMO_PAUSE: '1' },
  });
  const { stdout, stderr } = await demo;
  expect(stdout).toMatch(/4\. Explain the total .*after 1, 2, 3/);
  expect(stderr).toMatch(/"tests" failed/);
  expect(stderr).toMatch(/It conflicts with main/);
  expect(stderr).toMatch(/See the comment on README.md/);
  expect(stdout.match(/ Land t_/g)).toHaveLength(4);
});
