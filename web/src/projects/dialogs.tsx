import {
  FeatureCreateDocument,
  FeatureDeleteDocument,
  FeatureUpdateDocument,
  FeatureVerifyDocument,
  ProjectCreateDocument,
  ProjectDeleteDocument,
  ProjectsDocument,
  ProjectUpdateDocument,
  type FeatureOverviewFragment,
  type FeatureStage,
  type ProjectOverviewFragment,
} from '../api/generated';
import { write } from '../api/queries';
import { request } from '../api/request';
import { Confirm } from '../ui/Confirm';
import { editOf } from '../ui/editOf';
import { EnumOptions, NameFields, Select, TextArea } from '../ui/fields';
import { FormDialog } from '../ui/Form';
import type { Values } from '../ui/values';

export const stages: FeatureStage[] = ['IDEA', 'SPEC', 'BUILD', 'REVIEW', 'LIVE', 'DROPPED'];

const readProjects = async () => (await request(ProjectsDocument, {})).projects;

export function ProjectDialog({ project }: { project?: ProjectOverviewFragment }) {
  const inputOf = (values: Values) => ({ ...values.named('project'), description: values.text('description') });
  const form = project
    ? editOf({
        shown: project,
        fields: ({ name, slug, description }) => ({ name, slug, description }),
        read: async () => (await readProjects()).find(({ id }) => id === project.id),
        save: (values, { id, version }) =>
          write(ProjectUpdateDocument, { input: { ...inputOf(values), project: id, expectedVersion: version } }),
      })
    : { onSubmit: (values: Values) => write(ProjectCreateDocument, { input: inputOf(values) }) };
  const remove = project && (
    <Confirm
      action="Delete"
      question={`Delete ${project.name}?`}
      onConfirm={() => write(ProjectDeleteDocument, { input: { project: project.slug } })}
    >
      Its features and their checks go with it. Its cards stay.
    </Confirm>
  );
  return (
    <FormDialog
      kind="project"
      subject={project?.id ?? ''}
      {...form}
      title={project ? 'Edit project' : 'New project'}
      action="Save"
      aside={remove}
    >
      <NameFields />
      <TextArea label="Description" name="description" placeholder="Markdown" />
    </FormDialog>
  );
}

export function FeatureDialog({ project, feature }: { project: string; feature?: FeatureOverviewFragment }) {
  const inputOf = (values: Values) => ({
    ...values.named('feature'),
    description: values.text('description'),
    stage: values.choice('stage', stages),
  });
  const create = (values: Values) => write(FeatureCreateDocument, { input: { ...inputOf(values), project } });
  const form = feature
    ? editOf({
        shown: feature,
        fields: ({ name, slug, description, stage }) => ({ name, slug, description, stage }),
        read: async () =>
          (await readProjects()).flatMap(({ features }) => features).find(({ id }) => id === feature.id),
        save: (values, { projectSlug, slug, version }) =>
          write(FeatureUpdateDocument, {
            input: { ...inputOf(values), project: projectSlug, feature: slug, expectedVersion: version },
          }),
      })
    : { start: { stage: 'IDEA' }, onSubmit: create };
  const remove = feature && (
    <Confirm
      action="Delete"
      question={`Delete ${feature.name}?`}
      onConfirm={() => write(FeatureDeleteDocument, { input: { project, feature: feature.slug } })}
    >
      Its checks go with it. Its cards stay.
    </Confirm>
  );
  return (
    <FormDialog
      kind="feature"
      subject={feature?.id ?? project}
      {...form}
      title={feature ? 'Edit feature' : 'New feature'}
      action="Save"
      aside={remove}
    >
      <NameFields />
      <Select label="Stage" name="stage" hint="To go live, its latest check must have passed.">
        <EnumOptions values={stages} />
      </Select>
      <TextArea label="Description" name="description" placeholder="Markdown" />
    </FormDialog>
  );
}

export function VerifyDialog({ feature }: { feature: FeatureOverviewFragment }) {
  const save = (values: Values) =>
    write(FeatureVerifyDocument, {
      input: {
        project: feature.projectSlug,
        feature: feature.slug,
        passed: values.text('verdict') === 'passed',
        evidence: values.optional('evidence'),
      },
    });
  return (
    <FormDialog
      kind="feature-check"
      subject={feature.id}
      start={{ verdict: 'passed' }}
      title={`Record a check of ${feature.name}`}
      action="Record"
      onSubmit={save}
    >
      <Select label="Verdict" name="verdict">
        <EnumOptions values={['passed', 'failed']} />
      </Select>
      <TextArea label="What you saw" name="evidence" />
    </FormDialog>
  );
}
