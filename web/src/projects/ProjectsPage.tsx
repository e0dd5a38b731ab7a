import './projects.css';
import { Pencil, Plus, Workflow } from 'lucide-react';
import { useState } from 'react';
import { isNotHeartbeat, useRefreshOn, useRefreshOnSpend } from '../api/feed';
import {
  PlanActivityDocument,
  PlanProgressDocument,
  ProjectsDocument,
  type ProjectOverviewFragment,
} from '../api/generated';
import { useApi } from '../api/queries';
import { Page } from '../shell/Page';
import { label } from '../text/format';
import { Markdown } from '../text/Markdown';
import { openDialog } from '../ui/Dialog';
import { Empty, Problem } from '../ui/notices';
import { Busy, Spent } from './Activity';
import { FeatureDialog, ProjectDialog, stages } from './dialogs';
import { Feature } from './Feature';
import { Progress } from './Progress';
import { ProjectGraph } from './ProjectGraph';

export default function ProjectsPage() {
  const { data, error } = useApi(ProjectsDocument, {});
  useRefreshOn(ProjectsDocument, isNotHeartbeat, 2000);
  useRefreshOn(PlanProgressDocument, isNotHeartbeat, 2000);
  useRefreshOnSpend(PlanActivityDocument, 2000);
  return (
    <Page
      title="Projects"
      actions={
        <button className="button" onClick={() => openDialog(<ProjectDialog />)}>
          <Plus />
          New project
        </button>
      }
    >
      {!data && <Problem error={error} />}
      {data?.projects.length === 0 && (
        <Empty title="No projects yet">
          <p>A project is made of features. Put cards in a feature, and its progress shows here.</p>
        </Empty>
      )}
      {data?.projects.map((project) => (
        <Project key={project.slug} project={project} />
      ))}
    </Page>
  );
}

function Project({ project }: { project: ProjectOverviewFragment }) {
  // Kept here, since a feature that changes its stage is a new element.
  const [unfolded, setUnfolded] = useState<string | null>(null);
  const [graph, setGraph] = useState(false);
  return (
    <section className="project" aria-label={project.name}>
      <div className="section-head">
        <h2 className="clip">{project.name}</h2>
        <button
          className="icon-button"
          aria-label={`Edit ${project.name}`}
          onClick={() => openDialog(<ProjectDialog project={project} />)}
        >
          <Pencil />
        </button>
        <span className="grow" />
        <Spent project={project.slug} />
        <Progress of={project} />
      </div>
      {project.description && (
        <div className="muted">
          <Markdown text={project.description} />
        </div>
      )}
      <div className="stages">
        {stages.map((stage) => {
          const features = project.features.filter((feature) => feature.stage === stage);
          return (
            features.length > 0 && (
              <div key={stage}>
                <h3>{label(stage)}</h3>
                <ul aria-label={label(stage)}>
                  {features.map((feature) => (
                    <Feature
                      key={feature.id}
                      feature={feature}
                      unfolded={unfolded === feature.id}
                      onToggle={() => setUnfolded(unfolded === feature.id ? null : feature.id)}
                    />
                  ))}
                </ul>
              </div>
            )
          );
        })}
      </div>
      <Busy project={project.slug} />
      <div className="row">
        <button className="button quiet muted" onClick={() => openDialog(<FeatureDialog project={project.slug} />)}>
          <Plus />
          New feature
        </button>
        <button className="button quiet muted" aria-expanded={graph} onClick={() => setGraph(!graph)}>
          <Workflow />
          Dependencies
        </button>
      </div>
      {graph && <ProjectGraph project={project.slug} />}
    </section>
  );
}
