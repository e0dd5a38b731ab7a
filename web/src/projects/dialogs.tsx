import {
  FeatureCreateDocument,
  FeatureDeleteDocument,
  FeatureUpdateDocument,
  FeatureVerifyDocument,
  ProjectCreateDocument,
  ProjectDeleteDocument,
  ProjectUpdateDocument,
  type FeatureOverviewFragment,
  type FeatureStage,
  type ProjectOverviewFragment,
} from '../api/generated';
import { write } from '../api/queries';
import { Confirm } from '../ui/Confirm';
import { EnumOptions, NameFields, Select, TextArea } from '../ui/fields';
import { FormDialog } from '../ui/Form';
import type { Values } from '../ui/values';

export const stages: FeatureStage[] = ['IDEA', 'SPEC', 'BUILD', 'REVIEW', 'LIVE', 'DROPPED'];

export function ProjectDialog({ project }: { project?: ProjectOverviewFragment }) {
  const save = (values: Values) => {
    const input = { ...values.named('project'), description: values.text('description') };
    return project
      ? write(ProjectUpdateDocument, { input: { ...input, project: project.slug, expectedVersion: project.version } })
      : write(ProjectCreateDocument, { input });
  };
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
    <FormDialog title={project ? 'Edit project' : 'New project'} action="Save" onSubmit={save} aside={remove}>
      <NameFields of={project} />
      <TextArea
        label="Description"
        name="description"
        placeholder="Markdown"
        defaultValue={project?.description ?? ''}
      />
    </FormDialog>
  );
}

export function FeatureDialog({ project, feature }: { project: string; feature?: FeatureOverviewFragment }) {
  const save = (values: Values) => {
    const input = {
      ...values.named('feature'),
      project,
      description: values.text('description'),
      stage: values.choice('stage', stages),
    };
    return feature
      ? write(FeatureUpdateDocument, { input: { ...input, feature: feature.slug, expectedVersion: feature.version } })
      : write(FeatureCreateDocument, { input });
  };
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
    <FormDialog title={feature ? 'Edit feature' : 'New feature'} action="Save" onSubmit={save} aside={remove}>
      <NameFields of={feature} />
      <Select
        label="Stage"
        name="stage"
        defaultValue={feature?.stage}
        hint="To go live, its latest check must have passed."
      >
        <EnumOptions values={stages} />
      </Select>
      <TextArea
        label="Description"
        name="description"
        placeholder="Markdown"
        defaultValue={feature?.description ?? ''}
      />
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
    <FormDialog title={`Record a check of ${feature.name}`} action="Record" onSubmit={save}>
      <Select label="Verdict" name="verdict">
        <EnumOptions values={['passed', 'failed']} />
      </Select>
      <TextArea label="What you saw" name="evidence" />
    </FormDialog>
  );
}
