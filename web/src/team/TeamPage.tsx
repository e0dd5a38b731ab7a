import './team.css';
import { Link, Redirect } from 'wouter';
import { Page } from '../shell/Page';
import { useWorkspace } from '../shell/workspace';
import { Boards } from './Boards';
import { Channels } from './Channels';
import { Import } from './Import';
import { Roster } from './Roster';
import { Tokens } from './Tokens';

const tabs = [
  { name: 'Roster', path: '/team', Tab: Roster },
  { name: 'Channels', path: '/team/channels', Tab: Channels },
  { name: 'Boards', path: '/team/boards', Tab: Boards },
  { name: 'Tokens', path: '/team/tokens', Tab: Tokens },
  { name: 'Import', path: '/team/import', Tab: Import },
];

export default function TeamPage({ tab }: { tab?: string }) {
  const { teams } = useWorkspace();
  const shown = tabs.find(({ path }) => path === (tab ? `/team/${tab}` : '/team'));
  if (!shown) return <Redirect to="/team" replace />;
  const offered = tabs.filter((each) => each.Tab !== Channels || teams.length > 0 || each === shown);
  return (
    <Page title="Team">
      <nav className="tabs" aria-label="Team">
        {offered.map(({ name, path }) => (
          <Link key={path} href={path} aria-current={path === shown.path ? 'page' : undefined}>
            {name}
          </Link>
        ))}
      </nav>
      <shown.Tab />
    </Page>
  );
}
