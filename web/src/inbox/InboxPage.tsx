import { Link } from 'wouter';
import { Page } from '../shell/Page';
import { inboxViews } from '../shell/pages';
import { BoardChoice } from '../stats/BoardChoice';
import { useParam } from '../ui/useParam';
import { MyWork } from './MyWork';
import { NeedsYou } from './NeedsYou';
import { NotifyButton } from './notifications';
import { Stuck } from './Stuck';

export default function InboxPage({ shown }: { shown: string }) {
  const [board] = useParam('board');
  return (
    <Page title="Inbox" actions={shown === '/inbox' ? <NotifyButton /> : <BoardChoice />}>
      <nav className="tabs" aria-label="Inbox">
        {inboxViews.map(({ path, name }) => (
          <Link key={path} href={path} aria-current={path === shown ? 'page' : undefined}>
            {path === '/inbox' ? 'Needs you' : name}
          </Link>
        ))}
      </nav>
      {shown === '/inbox' && <NeedsYou />}
      {shown === '/work' && <MyWork key={board} board={board} />}
      {shown === '/stuck' && <Stuck key={board} board={board} />}
    </Page>
  );
}
