import { isNotHeartbeat, useRefreshOn } from '../api/feed';
import {
  CardMoveDocument,
  CardRedoDocument,
  InboxDocument,
  type CardStatus,
  type InboxEntryFragment,
} from '../api/generated';
import { usePages } from '../api/queries';
import { requestOnce } from '../api/request';
import { CardLine } from '../card/CardLink';
import { Page } from '../shell/Page';
import { Markdown } from '../text/Markdown';
import { Empty, Problem, ShowMore } from '../ui/notices';
import { When } from '../ui/time';
import { Call } from './Call';
import { kinds } from './kinds';
import { NotifyButton } from './notifications';
import { Reply } from './Reply';

export default function InboxPage() {
  const { nodes, more, error } = usePages(InboxDocument, {}, (data) => data.inbox);
  useRefreshOn(InboxDocument, isNotHeartbeat, 1000);
  return (
    <Page title="Inbox" actions={<NotifyButton />}>
      {!nodes && <Problem error={error} />}
      {nodes?.length === 0 && (
        <Empty title="Nothing needs you">
          <p>Questions, approvals, reviews and cards that have stopped come here.</p>
        </Empty>
      )}
      <ul className="posts" aria-label="Inbox">
        {nodes?.map((item) => (
          <li key={item.id} className="post inbox-item">
            <div className="row">
              <CardLine card={item.card} />
              <span className="tag" data-need={item.kind}>
                {kinds[item.kind].name}
              </span>
            </div>
            {item.attention ? <Call card={item.card.id} call={item.attention} /> : <Decision item={item} />}
          </li>
        ))}
      </ul>
      <ShowMore onClick={more}>Show more</ShowMore>
    </Page>
  );
}

/** A card that goes on, or does not, at a person's word. */
function Decision({ item: { kind, text, since, card } }: { item: InboxEntryFragment }) {
  const moveTo = (status: CardStatus) => (note: string) =>
    requestOnce(CardMoveDocument, { card: card.id, status, note: note || null });
  const redo = (notes: string) => requestOnce(CardRedoDocument, { card: card.id, notes });
  const review = kind === 'REVIEW';
  return (
    <>
      <small>
        <b>{card.assignee?.name ?? 'Unassigned'}</b> on {card.board.name} · <When time={since} />
      </small>
      {text && <Markdown text={text} />}
      <Reply
        draft={`decision:${card.id}`}
        label={review ? 'Your notes' : 'A note for the next run'}
        action={kinds[kind].action}
        onSend={moveTo(review ? 'DONE' : 'READY')}
        other={review ? { action: 'Request changes', onSend: redo } : { action: 'Archive', onSend: moveTo('ARCHIVED') }}
      />
    </>
  );
}
