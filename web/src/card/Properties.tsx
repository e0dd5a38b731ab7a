import {
  CardFlagsDocument,
  CardUpdateDocument,
  type CardDetailFragment,
  type CardUpdateInput,
  type TileFragment,
} from '../api/generated';
import { request } from '../api/request';
import { pickPlacement, ProcessProperties } from '../process/ProcessProperties';
import { useWorkspace } from '../shell/workspace';
import { label, localInput, localTime } from '../text/format';
import { openDialog } from '../ui/Dialog';
import { EnumOptions, Input, Select, SlugOptions } from '../ui/fields';
import { FormDialog } from '../ui/Form';
import { Picker } from '../ui/Picker';
import { When } from '../ui/time';
import { attempt } from '../ui/toast';
import type { Values } from '../ui/values';
import { Assignee, holderOf, nameInWords } from './anyAgent';
import { editOfCard } from './editOfCard';
import { editCard, prioritiseCards } from './edits';
import { kinds, workTypes } from './enums';
import { FeatureOptions, PriorityOptions } from './options';
import { pickAssignee } from './pickers';
import { ChoiceProperty, Property } from './Property';

export function Properties({ card }: { card: CardDetailFragment }) {
  const { projects, boards } = useWorkspace();
  const { id } = card;
  const locked = !card.verbs.includes('update');
  const update = (change: Omit<CardUpdateInput, 'card'>, look: Partial<TileFragment>) =>
    attempt(editCard(id, request(CardUpdateDocument, { input: { card: id, ...change } }), { look }));
  const setShipNow = (shipNow: boolean) =>
    attempt(editCard(id, request(CardFlagsDocument, { input: { card: id, shipNow } }), { look: { shipNow } }));
  const setProject = (slug: string) =>
    update(slug ? { project: slug } : { clear: ['project', 'feature'] }, {
      project: projects.find((project) => project.slug === slug) ?? null,
      feature: null,
    });
  const setKind = (value: string) => {
    const kind = kinds.find((known) => known === value) ?? card.kind;
    update({ kind }, { kind });
  };
  // What few cards use is offered here, and gets a line of its own once it is set.
  const pickMore = () => {
    const choices = [
      { name: 'Schedule and requirements…', run: () => openDialog(<SettingsDialog card={card} />) },
      !card.shipNow && { name: 'Ship now', run: () => setShipNow(true) },
      boards.length > 1 && { name: 'Show on another board…', run: () => pickPlacement(card, boards) },
    ];
    openDialog(<Picker title="More" choices={choices.filter((choice) => choice !== false)} />);
  };

  return (
    <dl className="properties">
      <Property name="Assignee">
        <button
          className="button quiet"
          aria-label={`Assignee: ${nameInWords(holderOf(card))}`}
          disabled={!card.verbs.includes('assign')}
          onClick={() => pickAssignee([card])}
        >
          {holderOf(card) ? <Assignee card={card} /> : 'Nobody'}
          {card.assignee && card.anyAgent && <small>or any agent</small>}
        </button>
      </Property>
      <ChoiceProperty
        name="Priority"
        value={card.priority}
        disabled={locked}
        onChange={(value) => prioritiseCards([card], Number(value))}
      >
        <PriorityOptions />
      </ChoiceProperty>
      {projects.length > 0 && (
        <ChoiceProperty name="Project" value={card.project?.slug ?? ''} disabled={locked} onChange={setProject}>
          <option value="">None</option>
          <SlugOptions items={projects} />
        </ChoiceProperty>
      )}
      {card.project && (
        <ChoiceProperty
          name="Feature"
          value={card.feature?.slug ?? ''}
          disabled={locked}
          onChange={(slug) =>
            update(slug ? { feature: slug } : { clear: ['feature'] }, { feature: slug ? { slug } : null })
          }
        >
          <option value="">None</option>
          <FeatureOptions project={card.project.slug} />
        </ChoiceProperty>
      )}
      <ChoiceProperty name="Kind" value={card.kind} disabled={locked || card.kind === 'GOAL'} onChange={setKind}>
        <EnumOptions values={card.kind === 'GOAL' ? [card.kind] : kinds} />
      </ChoiceProperty>
      <Property name="Ship now">
        {card.shipNow && (
          <input
            type="checkbox"
            aria-label="Ship now"
            checked
            disabled={!card.verbs.includes('flags')}
            onChange={() => setShipNow(false)}
          />
        )}
      </Property>
      <ProcessProperties card={card} />
      <Property name="Work">{card.work && label(card.work)}</Property>
      <Property name="Repo">{card.repo}</Property>
      <Property name="Model">{card.model}</Property>
      <Property name="Capability">{card.needs}</Property>
      <Property name="Not before">{card.scheduledFor && localTime(card.scheduledFor)}</Property>
      <Property name="Dispatch">{card.autoDispatch !== null && (card.autoDispatch ? 'Automatic' : 'By hand')}</Property>
      <Property name="Failures">
        {(card.failures > 0 || card.failureLimit !== null) &&
          `${card.failures} of ${card.failureLimit ?? card.board.failureLimit}`}
      </Property>
      <Property name="Sent back">{card.rounds > 0 && (card.rounds === 1 ? 'Once' : `${card.rounds} times`)}</Property>
      <Property name="Graph">{card.graph && `${card.graph} / ${card.node ?? ''}`}</Property>
      <Property name="Created">
        <span>
          <When time={card.createdAt} /> by {card.createdBy.name}
        </span>
      </Property>
      <Property name="More">
        {!locked && (
          <button className="button quiet muted" onClick={pickMore}>
            Schedule and other options…
          </button>
        )}
      </Property>
    </dl>
  );
}

const settingsOf = ({ work, repo, model, needs, scheduledFor, failureLimit, autoDispatch }: CardDetailFragment) => ({
  work,
  repo,
  model,
  needs,
  scheduledFor: scheduledFor && localInput(scheduledFor),
  failureLimit,
  autoDispatch: String(autoDispatch ?? ''),
});

/** Only what was changed is sent, since the field for the time has no seconds. */
function changedSettings(values: Values) {
  const changed = Object.entries({
    work: values.choice('work', workTypes),
    repo: values.optional('repo'),
    model: values.optional('model'),
    needs: values.optional('needs'),
    scheduledFor: values.time('scheduledFor'),
    failureLimit: values.number('failureLimit'),
    autoDispatch: values.text('autoDispatch') ? values.text('autoDispatch') === 'true' : null,
  }).filter(([name]) => values.changed(name));
  return { ...Object.fromEntries(changed), clear: values.blank(...changed.map(([name]) => name)) };
}

function SettingsDialog({ card }: { card: CardDetailFragment }) {
  const edit = editOfCard(card, settingsOf, changedSettings);
  return (
    <FormDialog kind="card-settings" {...edit} title="Schedule and requirements" action="Save" wide>
      <div className="fields">
        <Input label="Not before" name="scheduledFor" type="datetime-local" />
        <Select label="Dispatch" name="autoDispatch">
          <option value="">As the board says</option>
          <option value="true">Automatic</option>
          <option value="false">By hand</option>
        </Select>
        <Input
          label="Failure limit"
          name="failureLimit"
          type="number"
          min={1}
          placeholder={`The board’s (${card.board.failureLimit})`}
        />
      </div>
      <div className="fields">
        <Select label="Work" name="work">
          <option value="">Any</option>
          <EnumOptions values={workTypes} />
        </Select>
        <Input label="Repo" name="repo" autoCapitalize="none" />
        <Input label="Model" name="model" autoCapitalize="none" placeholder="The agent’s" />
        <Input label="Capability" name="needs" autoCapitalize="none" />
      </div>
    </FormDialog>
  );
}
