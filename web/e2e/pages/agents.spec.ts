import { button, expect, open, panel, submit, test } from './fixtures';

test('a running card opens on its transcript, takes a message, and stops for good', async ({ page, scene }) => {
  const agent = await scene.agent();
  const card = await scene.card('Mend the cart', { assignee: agent.name });
  const run = await scene.claim(card, agent);
  const steps = [
    { number: 1, kind: 'SAID', text: 'I will **look**.' },
    { number: 2, kind: 'TOOL_CALL', tool: 'Bash', call: 'a', text: 'npm test' },
  ];
  await scene.write('runLogAppend', { run, text: '', steps, model: 'sonnet' }, agent.token);
  await open(page, scene.path(card));

  const live = page.getByRole('region', { name: 'Live run' });
  await expect(live.getByRole('log', { name: 'Transcript' }).locator('strong')).toHaveText('look');
  await expect(live.getByRole('img', { name: 'No result yet' })).toBeInViewport();
  const more = [
    { number: 3, kind: 'TOOL_RESULT', call: 'a', text: '<b>2 failing</b>', failed: true },
    { number: 4, kind: 'FILES_CHANGED', files: ['src/cart.ts'] },
  ];
  await scene.write('runLogAppend', { run, text: '', steps: more }, agent.token);
  await scene.write('cardHeartbeat', { card, run, tokens: 50_400 }, agent.token);
  await live.getByRole('img', { name: 'Failed' }).click();
  await expect(live.getByText('<b>2 failing</b>')).toBeVisible();
  await expect(live).toContainText(/sonnet · 50.4K tokens · Cost unknown.*Changed src\/cart.ts/);
  await scene.write('cardHeartbeat', { card, run, costUsd: 0.42 }, agent.token);
  await expect(live).toContainText('$0.42');

  await live.getByLabel(`Message ${agent.name}`).fill('Use the blue one');
  await button(live, 'Send').dblclick();
  await expect(page.getByRole('list', { name: 'Comments' }).getByRole('listitem')).toHaveText([/Use the blue one/]);

  await expect(page.getByRole('region', { name: 'Contract' })).toContainText('$0.42');
  await button(live, 'Stop').click();
  await submit(page, 'Stop');
  await expect(panel(page)).toContainText('Stopped by owner.');
  expect(await scene.read(card, 'status failures')).toEqual({ status: 'BLOCKED', failures: 0 });
  await button(page, 'Runs').click();
  await scene.write('runLogAppend', { run, text: '', costUsd: 0.75 }, agent.token);
  await expect(page.getByRole('list', { name: 'Runs' })).toContainText('$0.75');
  await expect(page.getByRole('region', { name: 'Contract' })).toContainText('$0.75');
  await button(page, 'Show log').click();
  await expect(page.getByRole('log', { name: 'Transcript' })).toContainText('npm test');
});

test('a stopped agent says why on the Team page, and is resumed from the inbox', async ({ page, scene }) => {
  const agent = await scene.agent();
  const card = await scene.card('Work', { assignee: agent.name });
  const run = await scene.claim(card, agent);
  await scene.write('cardRelease', { card, run, trouble: 'CREDENTIALS', note: 'Run `codex login`.' }, agent.token);
  await open(page, scene.path(card));
  await expect(panel(page).getByRole('region', { name: 'Contract' })).not.toContainText('$0.00');

  await open(page, '/team');
  await expect(page.getByRole('listitem').filter({ hasText: agent.name })).toContainText('credentials do not work');
  await open(page, '/inbox');
  await button(page, `Resume ${agent.name}`).click();
  await expect(button(page, `Resume ${agent.name}`)).toBeHidden();
  await scene.claim(card, agent);
});
