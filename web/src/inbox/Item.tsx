import { useState, type ReactNode } from 'react';
import { InboxResolveDocument, type InboxEntryFragment } from '../api/generated';
import { request } from '../api/request';
import { CardLine } from '../card/CardLink';
import { editCard } from '../card/edits';
import { goalArchived } from '../card/moves';
import { nameCards } from '../card/names';
import { judgedChange, useUnread } from '../change/drawn';
import { LazyChange } from '../change/LazyChange';
import { sendLineComments } from '../change/lineComments';
import { Objection } from '../change/marks';
import { subjectOf } from '../change/states';
import { GoalFigures } from '../goal/GoalFigures';
import { Plan } from '../goal/Plan';
import { useGoal } from '../goal/useGoal';
import { Markdown } from '../text/Markdown';
import { Problem, ShowMore } from '../ui/notices';
import { When } from '../ui/time';
import { Call } from './Call';
import { kinds } from './kinds';
import { Reply, type ReplyAction } from './Reply';

interface Props {
  item: InboxEntryFragment;
  /** Set once it has been dealt with. */
  outcome: ReactNode;
  /** Whether its change is shown without being asked for. */
  near: boolean;
  onDecided?: () => void;
  /** What the draft of its notes goes by. Default: the item. */
  replyTo?: string;
}

export function Item(props: Props) {
  const { card, kind, attention, actions } = props.item;
  // Only a decision ends some of the board's calls.
  const choices = actions.some(({ action }) => action === 'RETRY')
    ? actionsOf(props.item, { unread: false })
    : undefined;
  return (
    <>
      <div className="row">
        <CardLine card={card} />
        <span className="tag" data-need={kind}>
          {kinds[kind]}
        </span>
      </div>
      {attention && <Call card={card.id} call={attention} choices={choices} outcome={props.outcome} />}
      {!attention && (kind === 'PLAN' ? <PlanDecision {...props} /> : <Decision {...props} />)}
    </>
  );
}

interface Drawn {
  /** The commit, or the plan's version, that is on screen. */
  head?: string | null;
  /** Set while what would be approved is not on screen. */
  unread: boolean;
  before?: () => Promise<void>;
}

const othersArchived =
  'This card and all that are built on it or wait for it are archived. No Undo brings them all back.';

/** An item's buttons. Each names the card's version and what was drawn of it. */
const actionsOf = ({ id, card, actions, attention }: InboxEntryFragment, { head, unread, before }: Drawn) =>
  actions.map(({ action, label }): ReplyAction => {
    const send = async (note: string) => {
      await before?.();
      const input = { item: id, action, note: note || null, head, expectedVersion: card.version };
      await editCard(card.id, request(InboxResolveDocument, { input }), {
        said: () => `${label}: ${nameCards([subjectOf(card) ?? card])}`,
      });
    };
    const withOthers = attention ? othersArchived : card.kind === 'GOAL' ? goalArchived : undefined;
    const warning = action === 'ARCHIVE' ? withOthers : undefined;
    return { label, send, action, warning, disabled: action === 'APPROVE' && unread };
  });

/** A review names whoever did the work, and not its reviewer. */
function Byline({ item: { card, since } }: Pick<Props, 'item'>) {
  const name = (subjectOf(card) ?? card).assignee?.name ?? (card.anyAgent ? 'Any agent' : 'Unassigned');
  return (
    <small>
      <b>{name}</b> on {card.board.name} · <When time={since} />
    </small>
  );
}

/** A card that goes on, or does not, at a person's word. */
export function Decision({ item, outcome, near, onDecided, replyTo = item.id }: Props) {
  const { kind, text, card } = item;
  // Work that its lane refused is not stored, so the card's change would be an earlier round's.
  const refused = card.objection?.allowed === false;
  const change = refused ? undefined : judgedChange(card);
  const unread = useUnread(change);
  const [asked, setAsked] = useState(near);
  const before = change && (() => sendLineComments(change));
  return (
    <>
      <Byline item={item} />
      {text && !(refused && kind === 'APPROVAL') && <Markdown text={text} />}
      {kind === 'APPROVAL' && !change && card.body && (
        <div className="notice asked" tabIndex={0}>
          <Markdown text={card.body} />
        </div>
      )}
      <Objection card={card} mayAllow={false} />
      {change && asked && <LazyChange {...change} />}
      <ShowMore onClick={change && !asked && !outcome ? () => setAsked(true) : undefined}>Show the change</ShowMore>
      <Reply
        card={(subjectOf(card) ?? card).id}
        to={replyTo}
        version={card.version}
        label={kind === 'REVIEW' ? 'Your notes' : 'A note for the next run'}
        actions={actionsOf(item, { head: change?.head, unread, before })}
        onSent={onDecided}
        outcome={outcome}
      />
    </>
  );
}

function PlanDecision({ item, outcome }: Props) {
  const { id, text, card } = item;
  const { goal: now, error } = useGoal(card.id);
  // Once someone has dealt with it, the plan stays as it was drawn. A later proposal is another item.
  const [goal, setGoal] = useState<typeof now>();
  if (now?.planVersion && now !== goal && !outcome) setGoal(now);
  const head = goal?.planVersion;
  return (
    <>
      <Byline item={item} />
      {text && <Markdown text={text} />}
      {goal ? (
        <GoalFigures goal={goal} />
      ) : error ? (
        <Problem error={error} />
      ) : (
        !outcome && <p className="muted">Loading the plan…</p>
      )}
      {goal && <Plan goal={goal} locked={Boolean(outcome)} />}
      <Reply
        card={card.id}
        to={id}
        version={head ?? undefined}
        label="Your notes"
        actions={actionsOf(item, { head, unread: !head })}
        outcome={outcome}
      />
    </>
  );
}
