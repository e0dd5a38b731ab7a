import {
  CardFlagsDocument,
  CardUpdateDocument,
  type CardDetailFragment,
  type CardUpdateInput,
  type TileFragment,
} from '../api/generated';
import { request } from '../api/request';
import { ProcessProperties } from '../process/ProcessProperties';
import { useWorkspace } from '../shell/workspace';
import { label, localInput, localTime } from '../text/format';
import { openDialog } from '../ui/Dialog';
import { EnumOptions, Input, Select, SlugOptions } from '../ui/fields';
import { FormDialog } from '../ui/Form';
import { Who } from '../ui/marks';
import { When } from '../ui/time';
import { attempt } from '../ui/toast';
import type { Values } from '../ui/values';
import { editCard, prioritiseCards } from './edits';
import { kinds, workTypes } from './enums';
import { FeatureOptions, PriorityOptions } from './options';
import { pickAssignee } from './pickers';
import { ChoiceProperty, Property } from './Property';
import { useSafeUpdate } from './useSafeUpdate';

export function Properties({ card }: { card: CardDetailFragment }) {
  const { projects } = useWorkspace();
  const { id } = card;
  const locked = !card.verbs.includes('update');
  const update = (change: Omit<CardUpdateInput, 'card'>, look: Partial<TileFragment>) =>
    attempt(editCard(id, request(CardUpdateDocument, { input: { card: id, ...change } }), look));
  const setShipNow = (shipNow: boolean) =>
    attempt(editCard(id, request(CardFlagsDocument, { input: { card: id, shipNow } }), { shipNow }));
  const setProject = (slug: string) =>
    update(slug ? { project: slug } : { clear: ['project', 'feature'] }, {
      project: projects.find((project) => project.slug === slug) ?? null,
      feature: null,
    });
  const setKind = (value: string) => {
    const kind = kinds.find((known) => known === value) ?? card.kind;
    update({ kind }, { kind });
  };

  return (
    <dl className="properties">
      <Property name="Assignee">
        <button
          className="button quiet"
          aria-label={`Assignee: ${card.assignee?.name ?? 'nobody'}`}
          disabled={!card.verbs.includes('assign')}
          onClick={() => pickAssignee([card])}
        >
          {card.assignee ? <Who name={card.assignee.name} /> : 'Nobody'}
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
      <ChoiceProperty name="Project" value={card.project?.slug ?? ''} disabled={locked} onChange={setProject}>
        <option value="">None</option>
        <SlugOptions items={projects} />
      </ChoiceProperty>
      <ChoiceProperty
        name="Feature"
        value={card.feature?.slug ?? ''}
        disabled={locked || !card.project}
        onChange={(slug) =>
          update(slug ? { feature: slug } : { clear: ['feature'] }, { feature: slug ? { slug } : null })
        }
      >
        <option value="">None</option>
        <FeatureOptions project={card.project?.slug} />
      </ChoiceProperty>
      <ChoiceProperty name="Kind" value={card.kind} disabled={locked} onChange={setKind}>
        <EnumOptions values={kinds} />
      </ChoiceProperty>
      <Property name="Ship now">
        <input
          type="checkbox"
          aria-label="Ship now"
          checked={card.shipNow}
          disabled={!card.verbs.includes('flags')}
          onChange={(event) => setShipNow(event.target.checked)}
        />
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
          <button className="button quiet muted" onClick={() => openDialog(<SettingsDialog card={card} />)}>
            Schedule and requirements…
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
  scheduledFor,
  failureLimit,
  autoDispatch,
});

function SettingsDialog({ card }: { card: CardDetailFragment }) {
  const { save } = useSafeUpdate(card, settingsOf, (_, changed) => ({
    ...changed,
    clear: Object.entries(changed).flatMap(([name, value]) => (value === null ? name : [])),
  }));
  const shownTime = card.scheduledFor ? localInput(card.scheduledFor) : '';
  const submit = (values: Values) =>
    save({
      work: values.choice('work', workTypes),
      repo: values.optional('repo'),
      model: values.optional('model'),
      needs: values.optional('needs'),
      // The field has no seconds.
      scheduledFor: values.text('scheduledFor') === shownTime ? card.scheduledFor : values.time('scheduledFor'),
      failureLimit: values.number('failureLimit'),
      autoDispatch: values.text('autoDispatch') ? values.text('autoDispatch') === 'true' : null,
    });
  return (
    <FormDialog title="Schedule and requirements" action="Save" wide onSubmit={submit}>
      <div className="fields">
        <Input label="Not before" name="scheduledFor" type="datetime-local" defaultValue={shownTime} />
        <Select label="Dispatch" name="autoDispatch" defaultValue={String(card.autoDispatch ?? '')}>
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
          defaultValue={card.failureLimit ?? ''}
        />
      </div>
      <div className="fields">
        <Select label="Work" name="work" defaultValue={card.work ?? ''}>
          <option value="">Any</option>
          <EnumOptions values={workTypes} />
        </Select>
        <Input label="Repo" name="repo" autoCapitalize="none" defaultValue={card.repo ?? ''} />
        <Input
          label="Model"
          name="model"
          autoCapitalize="none"
          placeholder="The agent’s"
          defaultValue={card.model ?? ''}
        />
        <Input label="Capability" name="needs" autoCapitalize="none" defaultValue={card.needs ?? ''} />
      </div>
    </FormDialog>
  );
}
