import { Ellipsis, Plus, Search } from 'lucide-react';
import { useRef } from 'react';
import { Link } from 'wouter';
import { useSignal } from '../api/signal';
import { connection } from '../api/stream';
import { openNewCard } from '../card/NewCard';
import { InboxBadge } from '../inbox/useInbox';
import { Avatar } from '../ui/marks';
import { openPalette } from './commands';
import { barPages, isOn, morePages } from './pages';
import { modifier } from './Shortcuts';
import { useWorkspace } from './workspace';

const connectionText = { connecting: 'Connecting', live: 'Live', lost: 'Reconnecting…' };

export function TopBar({ page }: { page: string }) {
  const { me, repos } = useWorkspace();
  const state = useSignal(connection);
  const menu = useRef<HTMLElement>(null);
  const link = (each: (typeof barPages)[number]) => (
    <Link key={each.path} href={each.path} aria-current={isOn(page, each) ? 'page' : undefined}>
      <each.Icon />
      {each.name}
      {each.path === '/inbox' && <InboxBadge />}
    </Link>
  );
  return (
    <header className="top-bar">
      <img src="/icon.svg" alt="" width={20} height={20} />
      <nav className="pages" aria-label="Pages">
        {barPages.map(link)}
        <button
          popoverTarget="more-pages"
          aria-current={morePages.some((each) => isOn(page, each))}
          onClick={({ currentTarget }) => menu.current?.style.setProperty('--left', `${currentTarget.offsetLeft}px`)}
        >
          <Ellipsis />
          More
        </button>
      </nav>
      <nav
        ref={menu}
        id="more-pages"
        popover="auto"
        aria-label="More pages"
        onClick={() => menu.current?.hidePopover()}
      >
        {morePages.filter(({ path }) => path !== '/landing' || repos.length > 0).map(link)}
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
