import './projects.css';
import { Pencil, Plus } from 'lucide-react';
import { isNotHeartbeat, useRefreshOn } from '../api/feed';
import { PlanProgressDocument, ProjectsDocument, type ProjectOverviewFragment } from '../api/generated';
import { useApi } from '../api/queries';
import { Page } from '../shell/Page';
import { Markdown } from '../text/Markdown';
import { openDialog } from '../ui/Dialog';
import { Empty, Problem } from '../ui/notices';
import { FeatureDialog, ProjectDialog } from './dialogs';
import { Feature } from './Feature';
import { Progress } from './Progress';

export default function ProjectsPage() {
  const { data, error } = useApi(ProjectsDocument, {});
  useRefreshOn(ProjectsDocument, isNotHeartbeat, 2000);
  useRefreshOn(PlanProgressDocument, isNotHeartbeat, 2000);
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
        <Progress of={project} />
      </div>
      {project.description && (
        <div className="muted">
          <Markdown text={project.description} />
        </div>
      )}
      <ul className="rows">
        {project.features.map((feature) => (
          <Feature key={feature.slug} feature={feature} />
        ))}
        <li className="add-feature">
          <button className="button quiet muted" onClick={() => openDialog(<FeatureDialog project={project.slug} />)}>
            <Plus />
            New feature
          </button>
        </li>
      </ul>
    </section>
  );
}
