import { useState } from 'react';
import { CardCreateDocument, type CardRefFragment } from '../api/generated';
import { request } from '../api/request';
import { useView } from '../board/view';
import { useWorkspace } from '../shell/workspace';
import { label, shortId } from '../text/format';
import { openDialog } from '../ui/Dialog';
import { useDraft } from '../ui/drafts';
import { Checkbox, EnumOptions, Input, Select, SlugOptions, TextArea } from '../ui/fields';
import { FormDialog } from '../ui/Form';
import { toast } from '../ui/toast';
import type { Values } from '../ui/values';
import { CardLink } from './CardLink';
import { ContractFields, contractOf, typedTerms } from './ContractFields';
import { DependencyField } from './DependencyField';
import { kinds, statuses, workTypes } from './enums';
import { FeatureOptions, PriorityOptions, RosterOptions } from './options';
import { rememberRepo, RepoOptions, useUsualRepo } from './repos';

export const openNewCard = () => openDialog(<NewCard />);

/** The form starts from the board's filters, so that the new card shows in the present view. */
function NewCard() {
  const { boards, projects, repos } = useWorkspace();
  const [view] = useView();
  const [board, setBoard] = useState(view.board);
  const [project, setProject] = useState(view.project[0] ?? '');
  const usualRepo = useUsualRepo(view.repo[0]);
  const [savedDeps, keepDeps] = useDraft('new-deps');
  const deps = JSON.parse(savedDeps || '[]') as CardRefFragment[];
  const labels = boards.find(({ slug }) => slug === board)?.labels ?? [];

  const create = async (values: Values) => {
    const { answer } = await request(CardCreateDocument, {
      input: {
        title: values.raw('title'),
        body: values.text('body') ? values.raw('body') : null,
        labels: values.all('labels'),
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
        contract: contractOf(typedTerms(values)),
      },
    });
    keepDeps('');
    rememberRepo(values.optional('repo'));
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
      onCancel={() => keepDeps('')}
      aside={<Checkbox label="Ship now" name="shipNow" />}
    >
      <Input label="Title" name="title" required />
      <TextArea label="Description" name="body" placeholder="Markdown" />
      <div className="fields roomy">
        <Select label="Assignee" name="assignee" defaultValue={view.assignee[0]}>
          <option value="">Nobody</option>
          <RosterOptions />
        </Select>
        <Select label="Priority" name="priority" defaultValue={view.priority[0] ?? 3}>
          <PriorityOptions />
        </Select>
        <Select label="Kind" name="kind" defaultValue={view.kind[0]?.toUpperCase()}>
          <EnumOptions values={kinds} />
        </Select>
        <Select label="Board" name="board" value={board} onChange={(event) => setBoard(event.target.value)}>
          <SlugOptions items={boards} />
        </Select>
        <Select label="Project" name="project" value={project} onChange={(event) => setProject(event.target.value)}>
          <option value="">None</option>
          <SlugOptions items={projects} />
        </Select>
        <Select key={project} label="Feature" name="feature" disabled={!project} defaultValue={view.feature[0]}>
          <option value="">None</option>
          <FeatureOptions project={project} />
        </Select>
        {repos.length > 0 && (
          <Select label="Repo" name="repo" defaultValue={usualRepo}>
            <RepoOptions />
          </Select>
        )}
      </div>
      {labels.length > 0 && (
        <div key={board} className="row wrap" role="group" aria-label="Labels">
          {labels.map(({ name }) => (
            <Checkbox
              key={name}
              label={name}
              name="labels"
              value={name}
              defaultChecked={name.toLowerCase() === view.label[0]?.toLowerCase()}
            />
          ))}
        </div>
      )}
      <DependencyField cards={deps} onChange={(cards) => keepDeps(JSON.stringify(cards))} />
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
