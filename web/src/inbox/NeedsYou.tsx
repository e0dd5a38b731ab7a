import { useState, type ReactNode } from 'react';
import { isNotHeartbeat, useRefreshOn } from '../api/feed';
import { InboxDocument, InboxResolveDocument, type InboxEntryFragment } from '../api/generated';
import { usePages } from '../api/queries';
import { request } from '../api/request';
import { CardLine } from '../card/CardLink';
import { editCard } from '../card/edits';
import { nameCards } from '../card/names';
import { judgedChange, useUnread } from '../change/drawn';
import { LazyChange } from '../change/LazyChange';
import { sendLineComments } from '../change/lineComments';
import { Objection } from '../change/marks';
import { Markdown } from '../text/Markdown';
import { Empty, Problem, ShowMore } from '../ui/notices';
import { SteadyList } from '../ui/SteadyList';
import { When } from '../ui/time';
import { useParam } from '../ui/useParam';
import { Call } from './Call';
import { kinds } from './kinds';
import { ItemOutcome } from './outcomes';
import { Reply, type ReplyAction } from './Reply';
import { Unsent } from './Unsent';

/** So many items at the top show their change without being asked. */
const unfolded = 3;

export function NeedsYou() {
  const { nodes, more, error } = usePages(InboxDocument, {}, (data) => data.inbox);
  useRefreshOn(InboxDocument, isNotHeartbeat, 1000);
  // A notification links to one item, which is shown alone, so that the tap that follows can meet no other.
  const [linked, setLinked] = useParam('item');
  if (!nodes) return <Problem error={error} />;
  const shown = nodes.filter(({ id }) => !linked || id === linked);
  return (
    <>
      <Unsent />
      <SteadyList
        key={linked}
        label="Inbox"
        className="posts"
        rowClass="post inbox-item"
        items={shown}
        keyOf={({ id }) => id}
      >
        {(item, gone, index) => (
          <Item item={item} outcome={gone && <ItemOutcome item={item.id} />} near={index < unfolded} />
        )}
      </SteadyList>
      {linked && shown.length === 0 && !more && <Empty title="That has been dealt with" />}
      {!linked && nodes.length === 0 && (
        <Empty title="Nothing needs you">
          <p>Questions, approvals, reviews and cards that have stopped come here.</p>
        </Empty>
      )}
      <ShowMore key={nodes.length} onClick={linked && shown.length > 0 ? undefined : more} whenSeen>
        Show more
      </ShowMore>
      <ShowMore onClick={linked ? () => setLinked('') : undefined}>Show the whole inbox</ShowMore>
    </>
  );
}

interface Props {
  item: InboxEntryFragment;
  outcome: ReactNode;
  near: boolean;
}

function Item(props: Props) {
  const { card, kind, attention } = props.item;
  return (
    <>
      <div className="row">
        <CardLine card={card} />
        <span className="tag" data-need={kind}>
          {kinds[kind]}
        </span>
      </div>
      {attention ? <Call card={card.id} call={attention} outcome={props.outcome} /> : <Decision {...props} />}
    </>
  );
}

/** A card that goes on, or does not, at a person's word. */
function Decision({ item, outcome, near }: Props) {
  const { id, kind, text, since, card } = item;
  // Work that its lane refused is not stored, so the card's change would be an earlier round's.
  const refused = card.objection?.allowed === false;
  const change = refused ? undefined : judgedChange(card);
  const unread = useUnread(change);
  const [showChange, setShowChange] = useState(near);
  const actions = item.actions.map(({ action, label }): ReplyAction => {
    const send = async (note: string) => {
      if (change) await sendLineComments(change);
      const input = { item: id, action, note: note || null, head: change?.head, expectedVersion: card.version };
      await editCard(card.id, request(InboxResolveDocument, { input }), {
        said: () => `${label}: ${nameCards([card])}`,
      });
    };
    return { label, send, disabled: action === 'APPROVE' && unread };
  });
  return (
    <>
      <small>
        <b>{card.assignee?.name ?? (card.anyAgent ? 'Any agent' : 'Unassigned')}</b> on {card.board.name} · <When time={since} />
      </small>
      {text && !(refused && kind === 'APPROVAL') && <Markdown text={text} />}
      {kind === 'APPROVAL' && !change && card.body && (
        <div className="notice asked" tabIndex={0}>
          <Markdown text={card.body} />
        </div>
      )}
      <Objection card={card} mayAllow={false} />
      {change && showChange && <LazyChange {...change} />}
      <ShowMore onClick={change && !showChange && !outcome ? () => setShowChange(true) : undefined}>
        Show the change
      </ShowMore>
      <Reply
        card={card.id}
        to={id}
        version={card.version}
        label={kind === 'REVIEW' ? 'Your notes' : 'A note for the next run'}
        actions={actions}
        outcome={outcome}
      />
    </>
  );
}
