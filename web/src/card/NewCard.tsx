import { useState } from 'react';
import { CardCreateDocument, type CardRefFragment } from '../api/generated';
import { requestOnce } from '../api/request';
import { useView } from '../board/view';
import { useWorkspace } from '../shell/workspace';
import { label, shortId } from '../text/format';
import { openDialog } from '../ui/Dialog';
import { Checkbox, EnumOptions, Input, Select, SlugOptions, TextArea } from '../ui/fields';
import { FormDialog } from '../ui/Form';
import { toast } from '../ui/toast';
import { useDraft } from '../ui/useDraft';
import type { Values } from '../ui/values';
import { CardLink } from './CardLink';
import { ContractFields, readContract } from './ContractFields';
import { DependencyField } from './DependencyField';
import { kinds, statuses, workTypes } from './enums';
import { FeatureOptions, PriorityOptions, RosterOptions } from './options';

export const openNewCard = () => openDialog(<NewCard />);

/** The form starts from the board's filters, so that the new card shows in the present view. */
function NewCard() {
  const { boards, projects, repos } = useWorkspace();
  const [view] = useView();
  const [title, setTitle] = useDraft('new-title');
  const [body, setBody] = useDraft('new-body');
  const [project, setProject] = useState(view.project);
  const [deps, setDeps] = useState<CardRefFragment[]>([]);

  const create = async (values: Values) => {
    const { answer } = await requestOnce(CardCreateDocument, {
      title,
      body: body.trim() ? body : null,
      board: values.text('board'),
      assignee: values.optional('assignee'),
      priority: values.number('priority'),
      kind: values.choice('kind', kinds),
      project: values.optional('project'),
      feature: values.optional('feature'),
      deps: deps.map(({ id }) => id),
      status: values.choice('status', statuses),
      scheduledFor: values.time('scheduledFor'),
      work: values.choice('work', workTypes),
      repo: values.optional('repo'),
      needs: values.optional('needs'),
      shipNow: values.checked('shipNow'),
      contract: readContract(values),
    });
    setTitle('');
    setBody('');
    const { id, status } = answer.card;
    toast(
      <>
        Created <CardLink id={id}>{shortId(id)}</CardLink> in {label(status)}.
      </>,
    );
  };

  return (
    <FormDialog
      title="New card"
      action="Create card"
      wide
      onSubmit={create}
      aside={<Checkbox label="Ship now" name="shipNow" />}
    >
      <Input label="Title" required value={title} onChange={(event) => setTitle(event.target.value)} />
      <TextArea
        label="Description"
        placeholder="Markdown"
        value={body}
        onChange={(event) => setBody(event.target.value)}
      />
      <div className="fields roomy">
        <Select label="Assignee" name="assignee" defaultValue={view.assignee}>
          <option value="">Nobody</option>
          <RosterOptions />
        </Select>
        <Select label="Priority" name="priority" defaultValue={3}>
          <PriorityOptions />
        </Select>
        <Select label="Kind" name="kind" defaultValue={view.kind.toUpperCase()}>
          <EnumOptions values={kinds} />
        </Select>
        <Select label="Board" name="board" defaultValue={view.board}>
          <SlugOptions items={boards} />
        </Select>
        <Select label="Project" name="project" value={project} onChange={(event) => setProject(event.target.value)}>
          <option value="">None</option>
          <SlugOptions items={projects} />
        </Select>
        <Select key={project} label="Feature" name="feature" disabled={!project} defaultValue={view.feature}>
          <option value="">None</option>
          <FeatureOptions project={project} />
        </Select>
        {repos.length > 0 && (
          <Select label="Repo" name="repo" defaultValue={repos.length === 1 ? repos[0]?.name : ''}>
            <option value="">None</option>
            {repos.map(({ name }) => (
              <option key={name}>{name}</option>
            ))}
          </Select>
        )}
      </div>
      <DependencyField cards={deps} onChange={setDeps} />
      <details>
        <summary>Schedule</summary>
        <div className="fields">
          <Select label="Start" name="status">
            <option value="">As soon as it can</option>
            <option value="TRIAGE">After triage</option>
            <option value="BLOCKED">After approval</option>
            <option value="SCHEDULED">Parked until moved</option>
          </Select>
          <Input label="Not before" name="scheduledFor" type="datetime-local" />
        </div>
      </details>
      <details>
        <summary>Requirements</summary>
        <div className="fields">
          <Select label="Work" name="work">
            <option value="">Any</option>
            <EnumOptions values={workTypes} />
          </Select>
          {repos.length === 0 && <Input label="Repo" name="repo" autoCapitalize="none" />}
          <Input label="Capability" name="needs" placeholder="code, review, deploy…" autoCapitalize="none" />
        </div>
      </details>
      <details>
        <summary>Contract and budget</summary>
        <div className="form">
          <ContractFields />
        </div>
      </details>
    </FormDialog>
  );
}
