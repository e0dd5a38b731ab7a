import { Plus, Search } from 'lucide-react';
import { Link } from 'wouter';
import { useSignal } from '../api/signal';
import { connection } from '../api/stream';
import { openNewCard } from '../card/NewCard';
import { InboxBadge } from '../inbox/useInbox';
import { Avatar } from '../ui/marks';
import { openPalette } from './commands';
import { pages } from './pages';
import { modifier } from './Shortcuts';
import { useWorkspace } from './workspace';

const connectionText = { connecting: 'Connecting', live: 'Live', lost: 'Reconnecting…' };

export function TopBar({ page }: { page: string }) {
  const { me, repos } = useWorkspace();
  const state = useSignal(connection);
  const shown = pages.filter(({ path }) => path !== '/digest' && (path !== '/landing' || repos.length > 0));
  return (
    <header className="top-bar">
      <img src="/icon.svg" alt="" width={20} height={20} />
      <nav aria-label="Pages">
        {shown.map(({ path, name, Icon }) => (
          <Link key={path} href={path} aria-current={page === path || page.startsWith(`${path}/`) ? 'page' : undefined}>
            <Icon />
            {name}
            {path === '/inbox' && <InboxBadge />}
          </Link>
        ))}
      </nav>
      <span className="connection" data-state={state} role="status" aria-label="Connection">
        {connectionText[state]}
      </span>
      <button className="button search-button" aria-label="Search and commands" onClick={openPalette}>
        <Search />
        <span className="wide-only">Search</span>
        <kbd className="wide-only">{modifier} K</kbd>
      </button>
      <button className="button primary" onClick={openNewCard}>
        <Plus />
        New card
      </button>
      <Link
        href="/account"
        aria-current={page === '/account' ? 'page' : undefined}
        className="icon-button"
        aria-label={`Account of ${me.name}`}
        title={me.name}
      >
        <Avatar name={me.name} />
      </Link>
    </header>
  );
}
