import './panel.css';
import { X } from 'lucide-react';
import { lazy, Suspense, useEffect, useRef } from 'react';
import { isNotHeartbeat, useRefreshOn } from '../api/feed';
import { CardDocument, type CardDetailFragment, type TileFragment } from '../api/generated';
import { useApi } from '../api/queries';
import { hasCode } from '../api/request';
import { useSignal } from '../api/signal';
import { relatedCards, Relations } from '../process/Relations';
import { useTitle } from '../shell/useTitle';
import { label } from '../text/format';
import { Markdown } from '../text/Markdown';
import { StatusIcon } from '../ui/marks';
import { Problem } from '../ui/notices';
import { toast } from '../ui/toast';
import { useKeys } from '../ui/useKeys';
import { Activity } from './Activity';
import { Assignee } from './anyAgent';
import { Attachments } from './Attachments';
import { Contract } from './Contract';
import { Dependencies } from './Dependencies';
import { EditableText } from './EditableText';
import { expected } from './edits';
import { Properties } from './Properties';
import { Report } from './Report';
import { Standing } from './Standing';
import { shownCards, tileOf } from './targets';
import { useLiveUsage } from './transcript';
import { Verbs } from './Verbs';

const GoalSection = lazy(() => import('../goal/GoalSection'));

export default function CardPanel({ id, onClose }: { id: string; onClose: () => void }) {
  const { data, error } = useApi(CardDocument, { id });
  const stored = hasCode(error, 'NOT_FOUND') ? undefined : data?.card;
  const look = useSignal(expected).get(stored?.id ?? id);
  const card = stored && { ...stored, ...look, board: stored.board, currentRun: stored.currentRun };
  const tile = card ?? (error ? undefined : shownCards.get(id));
  useEffect(() => {
    if (card) shownCards.set(card.id, card);
  });
  useTitle(tile?.title);

  const linked = stored ? [...stored.dependsOn.nodes, ...stored.dependents.nodes, ...relatedCards(stored)] : [];
  useRefreshOn(
    CardDocument,
    (change) =>
      change.cardId === null ||
      change.cardId.startsWith(id) ||
      change.kind.endsWith('linked') ||
      change.kind === 'created' ||
      // A goal's spend grows with its cards' heartbeats.
      ((isNotHeartbeat(change) || stored?.kind === 'GOAL') && linked.some((other) => other.id === change.cardId)),
  );

  const panel = useRef<HTMLElement>(null);
  useEffect(() => panel.current?.focus(), []);
  const close = () => {
    onClose();
    requestAnimationFrame(() => tileOf(card?.id ?? id)?.focus());
  };
  useKeys({ Escape: close }, { first: true });

  const copyId = async (text: string) => {
    await navigator.clipboard.writeText(text);
    toast('Copied the card’s id.');
  };

  return (
    <aside ref={panel} className="panel" aria-label="Card" tabIndex={-1} data-open-card={tile?.id}>
      <header>
        {card && <span className="muted clip">{card.board.name}</span>}
        {card && (
          <button
            className="button quiet card-id"
            title="Copy the id"
            onClick={({ currentTarget }) =>
              void copyId(card.id).catch(() => getSelection()?.selectAllChildren(currentTarget))
            }
          >
            {card.id}
          </button>
        )}
        <span className="grow" />
        <button className="icon-button" aria-label="Close the card" onClick={close}>
          <X />
        </button>
      </header>
      <div className="panel-body">
        {card ? <Details key={card.id} card={card} /> : tile ? <Outline card={tile} /> : <Problem error={error} />}
      </div>
    </aside>
  );
}

/** What the board knows of a card, until the rest has come. */
function Outline({ card }: { card: TileFragment }) {
  return (
    <>
      <div className="editable">
        <h2>{card.title}</h2>
      </div>
      <div className="row" aria-busy>
        <span className="button">
          <StatusIcon status={card.status} />
          {label(card.status)}
        </span>
        <Assignee card={card} />
      </div>
    </>
  );
}

function Details({ card }: { card: CardDetailFragment }) {
  useLiveUsage(card.lastRun.nodes[0]?.id);
  return (
    <>
      <EditableText card={card} field="title">
        <h2>{card.title}</h2>
      </EditableText>
      <Verbs card={card} />
      <Standing card={card} />
      <section>
        <EditableText card={card} field="body">
          {card.body ? <Markdown text={card.body} /> : <p className="muted">No description.</p>}
        </EditableText>
      </section>
      {card.kind === 'GOAL' && card.goal && (
        <Suspense>
          <GoalSection head={card.goal} />
        </Suspense>
      )}
      <Report entries={card.report} />
      <section>
        <Properties card={card} />
      </section>
      <Contract card={card} />
      <Dependencies card={card} />
      <Relations card={card} />
      <Attachments card={card} />
      <Activity card={card} />
    </>
  );
}
