import { Moon } from 'lucide-react';
import { useState } from 'react';
import { Link } from 'wouter';
import { isNotHeartbeat, useRefreshOn } from '../api/feed';
import { InboxDocument, InboxResolveDocument, type InboxEntryFragment } from '../api/generated';
import { refresh, usePages } from '../api/queries';
import { hasCode, request } from '../api/request';
import { CardLine } from '../card/CardLink';
import { LazyChange } from '../change/LazyChange';
import { Objection } from '../change/marks';
import { changedCard } from '../change/states';
import { Page } from '../shell/Page';
import { Markdown } from '../text/Markdown';
import { Empty, Problem, ShowMore } from '../ui/notices';
import { When } from '../ui/time';
import { toastError } from '../ui/toast';
import { useParam } from '../ui/useParam';
import { Call } from './Call';
import { kinds } from './kinds';
import { NotifyButton } from './notifications';
import { Reply } from './Reply';
import { Unsent } from './Unsent';

export default function InboxPage() {
  const { nodes, more, error } = usePages(InboxDocument, {}, (data) => data.inbox);
  useRefreshOn(InboxDocument, isNotHeartbeat, 1000);
  // A notification links to one item, which is shown alone, so that the tap that follows can meet no other.
  const [linked, setLinked] = useParam('item');
  const shown = nodes?.filter(({ id }) => !linked || id === linked);
  const actions = (
    <div className="row">
      <Link href="/digest" className="button">
        <Moon />
        Overnight
      </Link>
      <NotifyButton />
    </div>
  );
  return (
    <Page title="Inbox" actions={actions}>
      {!nodes && <Problem error={error} />}
      {nodes && <Unsent />}
      {linked && shown?.length === 0 && !more && <Empty title="That has been dealt with" />}
      {!linked && nodes?.length === 0 && (
        <Empty title="Nothing needs you">
          <p>Questions, approvals, reviews and cards that have stopped come here.</p>
        </Empty>
      )}
      <ul className="posts" aria-label="Inbox">
        {shown?.map((item, index) => (
          <li key={item.id} className="post inbox-item">
            <div className="row">
              <CardLine card={item.card} />
              <span className="tag" data-need={item.kind}>
                {kinds[item.kind]}
              </span>
            </div>
            {item.attention ? (
              <Call card={item.card.id} call={item.attention} />
            ) : (
              <Decision item={item} near={index < 3} />
            )}
          </li>
        ))}
      </ul>
      <ShowMore key={nodes?.length} onClick={linked && shown?.length ? undefined : more} whenSeen>
        Show more
      </ShowMore>
      <ShowMore onClick={linked ? () => setLinked('') : undefined}>Show the whole inbox</ShowMore>
    </Page>
  );
}

/** A card that goes on, or does not, at a person's word. One that is `near` the top shows its change at once. */
function Decision({ item, near }: { item: InboxEntryFragment; near: boolean }) {
  const { id, kind, text, since, card, actions } = item;
  // Work that its lane refused is not stored, so the card's change would be an earlier round's.
  const refused = card.objection?.allowed === false;
  const changed = refused ? undefined : changedCard(card);
  const [showChange, setShowChange] = useState(near);
  const [usual, ...others] = actions.map(({ action, label }) => ({
    action: label,
    onSend: (note: string) =>
      request(InboxResolveDocument, { input: { item: id, action, note: note || null } }).catch((error: unknown) => {
        // The item is about to leave the page, so the word of who was first must not be inside it.
        if (hasCode(error, 'CONFLICT')) {
          toastError(error);
          void refresh();
        }
        throw error;
      }),
  }));
  return (
    <>
      <small>
        <b>{card.assignee?.name ?? 'Unassigned'}</b> on {card.board.name} · <When time={since} />
      </small>
      {text && !(refused && kind === 'APPROVAL') && <Markdown text={text} />}
      <Objection card={card} mayAllow={false} />
      {changed && showChange && <LazyChange card={changed} />}
      <ShowMore onClick={changed && !showChange ? () => setShowChange(true) : undefined}>Show the change</ShowMore>
      {usual && (
        <Reply
          card={card.id}
          to="decision"
          label={kind === 'REVIEW' ? 'Your notes' : 'A note for the next run'}
          {...usual}
          others={others}
        />
      )}
    </>
  );
}
