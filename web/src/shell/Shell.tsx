import './shell.css';
import { lazy, Suspense, useEffect, useState } from 'react';
import { Link, Route, Switch, useLocation, useRoute, useSearch } from 'wouter';
import { followFeed, useRefreshOn } from '../api/feed';
import { WorkspaceDocument } from '../api/generated';
import { followOrg } from '../api/orgFeed';
import { refresh } from '../api/queries';
import { Signal } from '../api/signal';
import { connection } from '../api/stream';
import { BoardPage } from '../board/BoardPage';
import { useInbox } from '../inbox/useInbox';
import { DigestOffer } from '../overnight/DigestOffer';
import { DialogHost } from '../ui/Dialog';
import { claimDrafts } from '../ui/drafts';
import { Empty } from '../ui/notices';
import { keepButtonsSteady } from '../ui/steadyButtons';
import { Crashed } from './Crashed';
import { TopBar } from './TopBar';
import { useCommandKeys } from './commands';
import { useWorkspace } from './workspace';

const loadedPanel = new Signal<typeof import('../card/CardPanel') | null>(null);
const loadCardPanel = () => import('../card/CardPanel').then((module) => (loadedPanel.set(module), module));
const LazyCardPanel = lazy(loadCardPanel);
const InboxPage = lazy(() => import('../inbox/InboxPage'));
const ProjectsPage = lazy(() => import('../projects/ProjectsPage'));
const LandingPage = lazy(() => import('../change/LandingPage'));
const TeamPage = lazy(() => import('../team/TeamPage'));
const SettingsPage = lazy(() => import('../process/SettingsPage'));
const StatsPage = lazy(() => import('../stats/StatsPage'));
const OvernightPage = lazy(() => import('../overnight/OvernightPage'));
const AccountPage = lazy(() => import('../account/AccountPage'));

function useLiveWorkspace() {
  const [{ cursor, orgCursor }] = useState(useWorkspace());
  useEffect(() => followFeed(cursor), [cursor]);
  useEffect(() => followOrg(orgCursor), [orgCursor]);
  useRefreshOn(WorkspaceDocument, (change) => change.cardId === null);
  useEffect(() => {
    let wasLost = false;
    return connection.subscribe(() => {
      const lost = connection.get() === 'lost';
      // A read tells an ended session from an outage, and after an outage mends what failed during it.
      if (lost) void refresh(WorkspaceDocument);
      else if (wasLost) void refresh();
      wasLost = lost;
    });
  }, []);
}

/** A lazy component waits a while even when its code is here, so a loaded panel is drawn directly. */
function CardPanel(props: { id: string; onClose: () => void }) {
  const [loaded] = useState(loadedPanel.get);
  return loaded ? <loaded.default {...props} /> : <LazyCardPanel {...props} />;
}

export function Shell() {
  const { me } = useWorkspace();
  // Before any field reads its draft.
  useState(() => claimDrafts(me.id));
  useLiveWorkspace();
  useCommandKeys();
  useInbox();
  useEffect(() => keepButtonsSteady(), []);
  useEffect(() => {
    // Fetched ahead, so that the first card opens at once. If this fails, opening one tries again.
    const timer = setTimeout(() => void loadCardPanel().catch(() => undefined), 1000);
    return () => clearTimeout(timer);
  }, []);

  // A card's panel opens over the page that it was opened from, and over the board when linked to.
  const [path, navigate] = useLocation();
  const search = useSearch();
  const [, card] = useRoute('/cards/:id');
  const [page, setPage] = useState(card ? '/' : path);
  if (!card && page !== path) setPage(path);

  return (
    <div className="shell">
      <TopBar page={page} />
      <main className={card ? 'behind-panel' : undefined}>
        <Crashed key={page}>
          <Suspense>
            <Switch location={page}>
              <Route path="/">
                <BoardPage openCard={card?.id} />
              </Route>
              <Route path={/^\/(inbox|work|stuck)$/}>
                <InboxPage shown={page} />
              </Route>
              <Route path="/settings">
                <SettingsPage />
              </Route>
              <Route path="/projects">
                <ProjectsPage />
              </Route>
              <Route path="/landing">
                <LandingPage />
              </Route>
              <Route path="/team/:tab?">{({ tab }) => <TeamPage tab={tab} />}</Route>
              <Route path="/stats">
                <StatsPage />
              </Route>
              <Route path={/^\/(digest|caps|recurring|notifications)$/}>
                <OvernightPage shown={page} />
              </Route>
              <Route path="/account">
                <AccountPage />
              </Route>
              <Route>
                <Empty title="There is no such page">
                  <Link href="/" className="button">
                    Go to the board
                  </Link>
                </Empty>
              </Route>
            </Switch>
          </Suspense>
        </Crashed>
      </main>
      {card && (
        <Crashed key={card.id}>
          <Suspense>
            <CardPanel id={card.id} onClose={() => navigate(search ? `${page}?${search}` : page)} />
          </Suspense>
        </Crashed>
      )}
      <DigestOffer />
      <DialogHost />
    </div>
  );
}
