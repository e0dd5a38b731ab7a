import { atBothWidths, button, expect, hold, open, panel, slowLine, submit, test } from './fixtures';
import { uniqueName } from './scene';

atBothWidths(() => {
  test('a description outlasts Escape, the panel and a reload, and still notices another’s edit', async ({
    page,
    scene,
  }) => {
    const card = await scene.card('Essay', { body: 'First' });
    await open(page, scene.path(card));
    await button(page, 'Edit the description').click();
    await page.getByLabel('Description', { exact: true }).fill('Mine');
    await page.keyboard.press('Escape');
    await expect(button(page, 'You have an unsaved edit')).toBeVisible();
    await button(page, 'Close the card').click();
    await scene.write('cardUpdate', { card, body: 'Theirs' });
    await open(page, scene.path(card));
    await expect(page.getByLabel('Description', { exact: true })).toHaveValue('Mine');
    await button(page, 'Save').click();
    await expect(page.getByRole('alert')).toContainText('Someone changed this');
  });

  test('a form keeps its fields until it is sent or cancelled, and not for the next person', async ({
    page,
    context,
    scene,
  }) => {
    await open(page, scene.path());
    const dialog = page.getByRole('dialog');
    await button(page, 'New card').click();
    await dialog.getByLabel('Title').fill('Secret plan');
    await dialog.getByLabel('Priority').selectOption('1');
    await dialog.getByText('More options').click();
    await dialog.getByLabel('Waits for').fill('any');
    await page.keyboard.press('Escape');
    await expect(dialog.getByLabel('Waits for')).toHaveValue('');
    await page.reload();
    await button(page, 'New card').click();
    await expect(dialog.getByLabel('Title')).toHaveValue('Secret plan');
    await expect(dialog.getByLabel('Priority')).toHaveValue('1');

    const other = await scene.agent({ runtime: 'human' });
    await scene.signIn(context, other.name);
    await page.reload();
    await button(page, 'New card').click();
    await expect(dialog.getByLabel('Title')).toHaveValue('');
  });

  test('what is typed beside a suggestion, or while a comment is sent, is kept', async ({ page, scene }) => {
    const card = await scene.card('Choose');
    await scene.write('cardAsk', { card, question: 'Which?', options: ['Blue'] });
    await open(page, scene.path(card));
    await slowLine(page);
    await page.getByLabel('Another answer').fill('but darker');
    await button(page, 'Blue').click();
    await expect
      .poll(async () => (await scene.read<{ context: string }>(card, 'context')).context)
      .toMatch(/Blue[\s>]+but darker/);

    const box = page.getByLabel('Write a comment');
    await box.fill('One\nline each');
    const release = await hold(page, 'mutation CardComment');
    await page.keyboard.press('ControlOrMeta+Enter');
    await page.keyboard.type(' and more');
    release();
    await expect(page.getByRole('list', { name: 'Comments' }).locator('br').last()).toBeAttached();
    await expect(box).toHaveValue('and more');
  });

  test('an answer in progress stays when someone else answers, and can go as a comment', async ({ page, scene }) => {
    const [agent, title] = [await scene.agent(), uniqueName('Asked')];
    const card = await scene.card(title, { assignee: agent.name });
    await scene.write('cardAsk', { card, question: 'Why?' }, agent.token);
    await open(page, '/inbox');
    await page.getByRole('listitem').filter({ hasText: title }).getByLabel('Your answer').fill('Because of the');
    await scene.write('cardAnswer', { card, answer: 'No reason' });
    const unsent = page.getByRole('group', { name: 'Unsent reply' });
    await expect(unsent.getByRole('textbox')).toHaveValue('Because of the');
    await button(unsent, 'Comment').click();
    await expect(unsent).toBeHidden();
    expect((await scene.read<{ context: string }>(card, 'context')).context).toContain('Because of the');
  });

  test('a contract that is restored shows another’s text beside mine before it replaces it', async ({
    page,
    scene,
  }) => {
    const card = await scene.card('Terms', { contract: { objective: 'Old' } });
    await open(page, scene.path(card));
    await button(panel(page), 'Edit the contract').click();
    await page.getByLabel('Objective').fill('Mine');
    await scene.write('cardUpdate', { card, contract: { objective: 'Theirs' } });
    await page.reload();
    await button(panel(page), 'Edit the contract').click();
    await button(page, 'Save').click();
    await expect(page.getByRole('alert')).toBeInViewport({ ratio: 1 });
    await expect(page.getByRole('group', { name: 'Their version' })).toContainText('Theirs');
    expect(await scene.read(card, 'contract { objective }')).toEqual({ contract: { objective: 'Theirs' } });
    await submit(page, 'Save');
    expect(await scene.read(card, 'contract { objective }')).toEqual({ contract: { objective: 'Mine' } });
  });

  test('two people who edit different fields of a contract keep both', async ({ page, scene }) => {
    const card = await scene.card('Terms', { contract: { objective: 'Old' } });
    await open(page, scene.path(card));
    await button(panel(page), 'Edit the contract').click();
    await scene.write('cardUpdate', { card, contract: { objective: 'Theirs', budget: { turns: 9 } } });
    await submit(page, 'Save', { Tokens: '5000' });
    expect(await scene.read(card, 'contract { objective budget { turns tokens } }')).toEqual({
      contract: { objective: 'Theirs', budget: { turns: 9, tokens: 5000 } },
    });
  });
});

test('a refusal shows though its form was left, and the text is kept', async ({ page, scene }) => {
  await open(page, scene.path());
  const release = await hold(page, 'mutation CardCreate');
  await page.keyboard.press('c');
  await page.getByLabel('Title').fill(' ');
  await page.getByLabel('Description').fill('Long in the writing');
  await page.keyboard.press('ControlOrMeta+Enter');
  await page.keyboard.press('Escape');
  await expect(page.getByRole('dialog')).toBeHidden();
  release();
  await expect(page.getByRole('alert')).toContainText('Title');
  await page.keyboard.press('c');
  await expect(page.getByLabel('Description')).toHaveValue('Long in the writing');
});
