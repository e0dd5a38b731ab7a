import { atBothWidths, button, expect, open, panel, submit, test } from './fixtures';
import { expectSound } from './sound';

atBothWidths(() => {
  test('a cap is set, says what it cannot see, is reached, and is raised', async ({ page, scene }) => {
    const agent = await scene.agent({ runtime: 'codex' });
    await open(page, '/caps');
    await button(page, 'New cap').click();
    await page.getByLabel('On', { exact: true }).selectOption(`agent:${agent.name}`);
    await submit(page, 'Save', { 'US dollars': '2' });
    const cap = page.getByRole('listitem').filter({ has: page.getByText(agent.name, { exact: true }) });
    await expect(cap).toContainText(`It cannot see what ${agent.name} spent`);

    const card = await scene.card('Costly', { assignee: agent.name });
    await scene.write('cardHeartbeat', { card, run: await scene.claim(card, agent), costUsd: 2.5 }, agent.token);
    await expect(cap).toContainText('$2.50 of $2.00 a day');
    await expect(cap).toContainText('Reached');
    await expect(cap).not.toContainText('cannot see');
    await expectSound(page);
    await button(page, 'New cap').click();
    await page.getByLabel('On', { exact: true }).selectOption(`agent:${agent.name}`);
    await page.getByLabel('US dollars').fill('50');
    await button(page, 'Save').click();
    await expect(page.getByRole('alert')).toContainText('There is already a cap of $2');
    await button(page, 'Cancel').click();
    await button(cap, 'Change').click();
    await submit(page, 'Save', { 'US dollars': '10' });
    await expect(cap).toContainText('$2.50 of $10.00 a day');
    await expect(cap).not.toContainText('Reached');
    await button(cap, 'Remove').click();
    await submit(page, 'Remove');
    await expect(cap).toBeHidden();
  });

  test('a recurring card needs no cron, shows its times, and runs once at a double tap', async ({ page, scene }) => {
    const title = `Triage ${scene.board}`;
    await open(page, '/recurring');
    await button(page, 'New recurring card').click();
    await page.getByLabel('Repeats').selectOption('By a cron expression');
    await page.getByLabel('Cron', { exact: true }).fill('0 25 * * *');
    await expect(page.getByRole('dialog').getByRole('status')).toContainText('cannot be used');
    await page.getByLabel('Repeats').selectOption('Every weekday');
    await expect(page.getByRole('dialog').getByRole('status')).toContainText(/^Next: .+ · .+ · /);
    await submit(page, 'Save', { Title: title, Board: scene.board, At: '06:30', 'Time zone': 'Europe/Berlin' });
    const entry = page.getByRole('listitem').filter({ hasText: title });
    await expect(entry).toContainText('Every weekday at 06:30, Europe/Berlin');
    await button(entry, 'Run now').dblclick();
    await expect(entry.getByRole('link')).toContainText(title);
    await expect(page.getByRole('alert')).toBeHidden();
    await button(entry, 'Pause').dblclick();
    await expect(entry).toContainText('Paused');
    await expectSound(page);
  });

  test('someone who was away is offered the digest, whose lines lead to their cards', async ({ page, scene }) => {
    const card = await scene.card(`Done at night on ${scene.board}`);
    await scene.write('cardMove', { card, status: 'DONE' });
    await open(page, scene.path());
    const offer = page.getByRole('link', { name: /while you were away/ });
    await expect(offer).toBeHidden();
    await page.evaluate(() => localStorage.setItem('last-here', String(Date.now() - 8 * 3_600_000)));
    await page.reload();
    await offer.click();
    const line = page.getByRole('list', { name: 'Finished' }).getByRole('link', { name: scene.board });
    await expect(line).toBeVisible();
    await expectSound(page);
    await line.click();
    await expect(panel(page)).toContainText('Done at night');
  });
});
