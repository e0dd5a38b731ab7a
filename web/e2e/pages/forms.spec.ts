import type { Locator, Page } from '@playwright/test';
import { draftKinds, type DraftKind } from '../../src/ui/formKinds';
import { button, expect, open, panel, pick, test } from './fixtures';
import { patchOf, uniqueName, type Scene } from './scene';

/** One of everything that has a form. The test makes two such twins. */
async function furnish(scene: Scene) {
  const [name, agent] = [uniqueName('twin'), await scene.agent()];
  await scene.write('boardCreate', { slug: name, name });
  await scene.write('teamCreate', { slug: name, name });
  await scene.write('projectCreate', { slug: name, name });
  await scene.write('featureCreate', { project: name, slug: 'part', name });
  await scene.write('labelCreate', { board: name, name: 'bug' });
  await scene.write('repoSet', { name, reviewer: 'owner' });
  await scene.write('capSet', { agent: agent.name, usd: 100 });
  const [running, changed] = [
    await scene.card('Running', { contract: { verification: 'Look' } }),
    await scene.card('Changed', { assignee: agent.name, repo: name }),
  ];
  await scene.write('cardMove', { card: running, status: 'RUNNING' });
  await scene.write('cardAsk', { card: running, question: 'Which?' });
  await scene.submit(changed, agent, name, 'b', { patch: patchOf('first') });
  const goal = await scene.card('A goal', { kind: 'GOAL' });
  await scene.propose(goal, agent, [{ node: 'part', title: 'A part' }]);
  return { name, agent: agent.name, running, changed, goal };
}

type Twin = Awaited<ReturnType<typeof furnish>>;

/** The address at which a form is found, and how it is opened there. */
type Way = (twin: Twin, page: Page) => [path: string, reveal?: () => Promise<unknown>];

const press = (within: Page | Locator, name: string | RegExp) => () => button(within, name).click();
const row = (page: Page, text: string) =>
  page.getByRole('listitem').filter({ has: page.getByText(text, { exact: true }) });
const inTurn =
  (...steps: (() => Promise<unknown>)[]) =>
  async () => {
    for (const step of steps) await step();
  };
/** An editor that has a draft is open already. */
const edit = (page: Page, kind: string, name: string) => async () => {
  await expect(button(page, name).or(page.locator(`[data-form=${kind}]`))).toBeVisible();
  if (await button(page, name).isVisible()) await button(page, name).click();
};
const inFeature = (page: Page, project: string, name: string) => async () => {
  const section = page.getByRole('region', { name: project });
  if ((await section.locator('.feature-head').getAttribute('aria-expanded')) === 'false')
    await section.locator('.feature-head').click();
  await button(section, name).click();
};
const file = { name: 'plan.md', mimeType: 'text/markdown', buffer: Buffer.from('- [ ] One') };

const ways: Record<DraftKind, Way> = {
  ask: ({ running }, page) => [`/cards/${running}`, press(page, 'Ask…')],
  'card-body': ({ running }, page) => [`/cards/${running}`, edit(page, 'card-body', 'Edit the description')],
  'card-title': ({ running }, page) => [`/cards/${running}`, edit(page, 'card-title', 'Edit the title')],
  'card-settings': ({ running }, page) => [
    `/cards/${running}`,
    inTurn(press(page, /^Schedule and/), () => pick(page, 'Schedule')),
  ],
  comment: ({ running }) => [`/cards/${running}`],
  contract: ({ running }, page) => [`/cards/${running}`, press(page, 'Edit the contract')],
  finish: ({ running }, page) => [`/cards/${running}`, press(page, 'Finish…')],
  move: ({ running }, page) => [`/cards/${running}`, inTurn(press(page, /^Status:/), () => pick(page, 'Blocked'))],
  reply: ({ running }) => [`/cards/${running}`],
  'line-comment': ({ changed }, page) => [`/cards/${changed}`, press(page, 'Comment on line 2')],
  redo: ({ changed }, page) => [`/cards/${changed}`, press(panel(page), 'Request changes…')],
  'plan-card': ({ goal }, page) => [`/cards/${goal}`, press(panel(page), 'Edit: A part')],
  'new-card': ({ name }, page) => [`/?board=${name}`, press(page, 'New card')],
  view: ({ name }, page) => [`/?board=${name}`, inTurn(press(page, 'Views'), () => pick(page, 'Save this view'))],
  column: ({ name }, page) => [`/settings?board=${name}`, press(page, 'Edit Ready')],
  label: ({ name }, page) => [`/settings?board=${name}`, press(page, 'Edit bug')],
  board: ({ name }, page) => ['/team/boards', press(page, `Edit ${name}`)],
  'board-delete': ({ name }, page) => ['/team/boards', inTurn(press(page, `Edit ${name}`), press(page, 'Delete'))],
  member: ({ agent }, page) => ['/team', press(page, `Edit ${agent}`)],
  token: ({ agent }, page) => ['/team', press(row(page, agent), 'Connect')],
  message: ({ name }) => [`/team/channels?channel=${name}`],
  team: ({ name }, page) => [`/team/channels?channel=${name}`, press(page, `Edit ${name}`)],
  project: ({ name }, page) => ['/projects', press(page, `Edit ${name}`)],
  feature: ({ name }, page) => ['/projects', inFeature(page, name, 'Edit feature')],
  'feature-check': ({ name }, page) => ['/projects', inFeature(page, name, 'Record a check')],
  repo: ({ name }, page) => ['/landing', press(page.getByRole('region', { name }), 'Edit')],
  cap: ({ agent }, page) => ['/caps', press(row(page, agent), 'Change')],
  recurring: (_, page) => ['/recurring', press(page, 'New recurring card')],
  import: (_, page) => ['/team/import', () => page.getByLabel('File to import').setInputFiles(file)],
};

/** These have only one subject. */
const alone: DraftKind[] = ['recurring', 'import'];

const controls = ':is(input, textarea, select):not([type=file], [type=search], :disabled)';

const samples: Partial<Record<string, string>> = {
  number: '7',
  color: '#123456',
  time: '05:05',
  'datetime-local': '2031-02-03T04:05',
};

const stateOf = (form: Locator) =>
  form.locator(controls).evaluateAll((all: HTMLInputElement[]) =>
    all.map(({ name, type, value, checked }) => ({
      name,
      type,
      value: type === 'checkbox' ? String(checked) : value,
    })),
  );

/** Changes every control, also those that a choice brings out. Lists come last, since a choice may hide others. */
async function fillAll(form: Locator) {
  await form.locator('details').evaluateAll((all) => all.forEach((one) => one.setAttribute('open', '')));
  for (const picker of await form.locator('.uploads [type=file]').all()) await picker.setInputFiles(file);
  const filled = new Set<string>();
  for (;;) {
    const left = (await stateOf(form)).filter(({ name }) => !filled.has(name));
    if (left.length === 0) return;
    const typed = left.filter(({ type }) => type !== 'select-one');
    for (const { name, type, value } of typed.length > 0 ? typed : left.slice(0, 1)) {
      expect(name, 'a control with no name is in no draft').not.toBe('');
      filled.add(name);
      const control = form.locator(`[name="${name}"]`).first();
      if (type === 'checkbox') await control.setChecked(value !== 'true');
      else if (type !== 'select-one') await control.fill(samples[type] ?? `typed in ${name}`);
      else {
        const offered = await control.evaluate((select: HTMLSelectElement) =>
          [...select.options].map((option) => option.value),
        );
        await control.selectOption(offered.findLast((option) => option !== value) ?? value);
      }
    }
  }
}

test('every form keeps all its controls through a reload, and for its own subject alone', async ({ page, scene }) => {
  test.setTimeout(600_000);
  expect(Object.keys(ways).sort(), 'every form needs its way here').toEqual([...draftKinds].sort());
  const [mine, other] = [await furnish(scene), await furnish(scene)];
  const kinds = Object.keys(ways) as DraftKind[];
  await open(page, scene.path());

  /** Opens each form of one twin in turn, and returns what each holds once `use` has had it. */
  const visitAll = async (twin: Twin, use?: (form: Locator) => Promise<void>) => {
    const states: Partial<Record<DraftKind, unknown>> = {};
    for (const kind of kinds.filter((each) => twin === mine || !alone.includes(each))) {
      const [path, reveal] = ways[kind](twin, page);
      await page.evaluate((to) => history.pushState(null, '', to), path);
      await reveal?.();
      const form = page.locator(`[data-form=${kind}]`);
      await expect(form.locator(controls).first(), kind).toBeVisible();
      await use?.(form);
      states[kind] = [await stateOf(form), await form.locator('.upload').allTextContents()];
      if (await page.getByRole('dialog').isVisible()) await page.keyboard.press('Escape');
    }
    return states;
  };

  const untouched = await visitAll(other);
  const filled = await visitAll(mine, fillAll);
  await page.reload();
  expect(await visitAll(other)).toEqual(untouched);
  expect(await visitAll(mine)).toEqual(filled);

  for (const { name, changed, agent } of [mine, other]) {
    await scene.write('cardMove', { card: changed, status: 'ARCHIVED' });
    await scene.write('repoDelete', { repo: name });
    await scene.write('capDelete', { agent });
  }
});
