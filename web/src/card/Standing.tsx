import type { CardDetailFragment } from '../api/generated';
import { judgedChange } from '../change/drawn';
import { LazyChange } from '../change/LazyChange';
import { Objection } from '../change/marks';
import { RevertedBy } from '../change/revert';
import { subjectOf } from '../change/states';
import { Calls } from '../inbox/Call';
import { Unsent } from '../inbox/Unsent';
import { useWorkspace } from '../shell/workspace';
import { label, shortId } from '../text/format';
import { Markdown } from '../text/Markdown';
import { CardLine, CardLink } from './CardLink';
import { LiveRun } from './LiveRun';
import { waitText } from './waits';

/** Where the card stands: who runs it, what it waits on, and what came of it so far. */
export function Standing({ card }: { card: CardDetailFragment }) {
  const run = card.currentRun;
  const outcome = card.result ?? card.latestSummary;
  const subject = subjectOf(card);
  // While a person's own commit is being checked, the card's change is still the one before it.
  const changed = card.takeover?.approved ? undefined : judgedChange(card);
  const { me } = useWorkspace();
  // A question or an objection that blocks the card has said why already.
  const explained =
    card.openAttention.some(({ blocking }) => blocking) ||
    (card.objection?.allowed === false && card.blockKind === 'NEEDS_OWNER');
  const blockKind = card.waitingOn.some(({ kind }) => kind === 'blocked') ? card.blockKind : null;
  // A goal's own section shows its plan, and what each of its cards waits for.
  const waits = card.waitingOn.filter(({ kind }) => card.kind !== 'GOAL' || !['plan', 'goal_card'].includes(kind));
  return (
    <>
      {run && <LiveRun key={run.id} card={card} run={run} />}
      <Calls card={card} />
      <Unsent card={card.id} />
      <Objection card={card} mayAllow={me.runtime === 'human'} />
      {waits.length > 0 && !explained && (
        <div className={blockKind ? 'notice failed' : 'notice'}>
          <h3>{blockKind ? `Blocked: ${label(blockKind).toLowerCase()}` : 'Waiting'}</h3>
          <ul>
            {waits.map((wait, index) =>
              wait.kind === 'taken_over' || wait.kind === 'handing_back' ? (
                <li key={index}>
                  <Markdown text={wait.text} />
                </li>
              ) : (
                <li key={index} className="plain">
                  {waitText(wait, card)} {wait.card && <CardLink id={wait.card.id}>{shortId(wait.card.id)}</CardLink>}
                </li>
              ),
            )}
          </ul>
        </div>
      )}
      <RevertedBy card={card} />
      {card.changedNothing && <p className="notice">It changed nothing in its repo.</p>}
      {outcome && (
        <div className="notice">
          <h3>{card.kind === 'GOAL' ? 'The planner’s summary' : card.result ? 'Result' : 'Latest summary'}</h3>
          <Markdown text={outcome} />
        </div>
      )}
      {subject && (
        <div className="notice" role="group" aria-label="To review">
          <h3>To review</h3>
          <CardLine card={subject} />
          {subject.result && <Markdown text={subject.result} />}
        </div>
      )}
      {changed && <LazyChange {...changed} />}
    </>
  );
}
