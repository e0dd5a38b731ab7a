import { CardCreateDocument } from '../api/generated';
import { request } from '../api/request';
import { nobody } from '../board/filter';
import { useView } from '../board/view';
import { useWorkspace } from '../shell/workspace';
import { label } from '../text/format';
import { openDialog } from '../ui/Dialog';
import {
  Checkbox,
  Checkboxes,
  EnumOptions,
  Folded,
  Input,
  Select,
  SlugOptions,
  TextArea,
  useText,
  useTicked,
} from '../ui/fields';
import { FormDialog } from '../ui/Form';
import { toast } from '../ui/toast';
import { Uploads, uploadsOf } from '../ui/Uploads';
import type { Values } from '../ui/values';
import { anyAgent, AnyAgentOption, hasAgents, useAgentsAreRunning } from './anyAgent';
import { CardLink } from './CardLink';
import { ContractFields, contractOf, DollarsField } from './ContractFields';
import { DependencyField } from './DependencyField';
import { kinds, statuses, workTypes } from './enums';
import { nameCards } from './names';
import { FeatureOptions, PriorityOptions, RosterOptions } from './options';
import { rememberRepo, RepoOptions, useUsualRepo } from './repos';
import { forgetUndo } from './undo';

export const openNewCard = () => openDialog(<NewCard />);

async function create(values: Values) {
  const { answer } = await request(CardCreateDocument, {
    input: {
      title: values.raw('title'),
      body: values.text('body') ? values.raw('body') : null,
      labels: values.all('labels'),
      board: values.text('board'),
      assignee: values.optional('assignee'),
      priority: values.number('priority'),
      kind: values.checked('plan') ? 'GOAL' : values.choice('kind', kinds),
      project: values.optional('project'),
      feature: values.optional('project') && values.optional('feature'),
      deps: values.all('deps'),
      status: values.choice('status', statuses),
      scheduledFor: values.time('scheduledFor'),
      work: values.choice('work', workTypes),
      repo: values.optional('repo'),
      needs: values.optional('needs'),
      shipNow: values.checked('shipNow'),
      contract: contractOf(values),
      uploads: await uploadsOf(values),
    },
  });
  rememberRepo(values.optional('repo'));
  forgetUndo();
  const { card } = answer;
  toast(
    <>
      {card.kind === 'GOAL'
        ? `Created the goal ${nameCards([card])}. Its plan will come to your inbox.`
        : `Created ${nameCards([card])} in ${label(card.status)}.`}{' '}
      <CardLink id={card.id}>View</CardLink>
    </>,
  );
}

/** The form starts from the board's filters, so that the new card shows in the present view. */
function NewCard() {
  const [view] = useView();
  const usual = useAgentsAreRunning() && view.assignee.length === 0 ? anyAgent : undefined;
  const start = {
    board: view.board,
    assignee: view.assignee.find((name) => name !== nobody) ?? usual,
    priority: view.priority[0] ?? 3,
    kind: kinds.find((kind) => kind === view.kind[0]?.toUpperCase()) ?? 'WORK',
    plan: view.kind[0] === 'goal',
    project: view.project[0],
    feature: view.feature[0],
    repo: useUsualRepo(view.repo[0]),
    labels: view.label.slice(0, 1),
  };
  return (
    <FormDialog
      kind="new-card"
      subject={view.board}
      start={start}
      title="New card"
      action={<Action />}
      aside={<PlanBox />}
      wide
      onSubmit={create}
    >
      <Fields />
    </FormDialog>
  );
}

const Action = () => (useTicked('plan') ? 'Plan it' : 'Create card');

function PlanBox() {
  const [{ members }, planning] = [useWorkspace(), useTicked('plan')];
  return (planning || hasAgents(members)) && <Checkbox label="Plan" name="plan" />;
}

function Fields() {
  const planning = useTicked('plan');
  return (
    <>
      <Input label="Title" name="title" required />
      <TextArea label="Description" name="body" placeholder="Markdown" />
      <Uploads />
      <Choices planning={planning} />
      {planning && (
        <div className="notice call">
          <p>An agent reads the code and proposes cards for this goal. Nothing starts until you approve them.</p>
          <DollarsField label="Budget in dollars" hint="For the planning and all its cards." />
        </div>
      )}
      <Folded summary="More options">
        <MoreOptions />
      </Folded>
      <Folded summary="Contract and budget">
        <ContractFields withoutDollars={planning} />
      </Folded>
    </>
  );
}

/** Each shows only where there is something to choose from. */
function Choices({ planning }: { planning: boolean }) {
  const { boards, projects, repos } = useWorkspace();
  const [assignee, project, feature] = [useText('assignee'), useText('project'), useText('feature')];
  const hasFeatures = projects.some(({ slug, features }) => slug === project && features.length > 0);
  return (
    <div className="choices">
      <Select label={planning ? 'Planner' : 'Assignee'} name="assignee">
        {/* A goal that is given to nobody is for any agent. */}
        {!(planning && assignee === anyAgent) && <option value="">{planning ? 'Any agent' : 'Nobody'}</option>}
        {(!planning || assignee === anyAgent) && <AnyAgentOption />}
        <RosterOptions />
      </Select>
      <Select label="Priority" name="priority">
        <PriorityOptions />
      </Select>
      {!planning && (
        <Select label="Kind" name="kind">
          <EnumOptions values={kinds} />
        </Select>
      )}
      {repos.length > 0 && (
        <Select label="Repo" name="repo">
          <RepoOptions />
        </Select>
      )}
      {(projects.length > 0 || project) && (
        <Select label="Project" name="project">
          <option value="">None</option>
          <SlugOptions items={projects} />
        </Select>
      )}
      {(hasFeatures || (project && feature)) && (
        <Select label="Feature" name="feature">
          <option value="">None</option>
          <FeatureOptions project={project} />
        </Select>
      )}
      {boards.length > 1 && (
        <Select label="Board" name="board">
          <SlugOptions items={boards} />
        </Select>
      )}
    </div>
  );
}

function MoreOptions() {
  const { boards, repos } = useWorkspace();
  const board = useText('board');
  const labels = boards.find(({ slug }) => slug === board)?.labels ?? [];
  return (
    <>
      <Checkboxes label="Labels" name="labels" choices={labels.map(({ name }) => name)} />
      <DependencyField name="deps" />
      <div className="fields">
        <Select label="Start" name="status">
          <option value="">As soon as it can</option>
          <option value="TRIAGE">After triage</option>
          <option value="BLOCKED">After approval</option>
          <option value="SCHEDULED">Parked until moved</option>
        </Select>
        <Input label="Not before" name="scheduledFor" type="datetime-local" />
      </div>
      <div className="fields">
        <Select label="Work" name="work">
          <option value="">Any</option>
          <EnumOptions values={workTypes} />
        </Select>
        {repos.length === 0 && <Input label="Repo" name="repo" autoCapitalize="none" />}
        <Input label="Capability" name="needs" placeholder="code, review, deploy…" autoCapitalize="none" />
      </div>
      <Checkbox label="Ship now" name="shipNow" />
    </>
  );
}
