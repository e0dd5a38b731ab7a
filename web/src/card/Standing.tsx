import type { CardDetailFragment } from '../api/generated';
import { LazyChange } from '../change/LazyChange';
import { changedCard, subjectOf } from '../change/states';
import { Call } from '../inbox/Call';
import { Unsent } from '../inbox/Unsent';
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
  const changed = changedCard(card);
  return (
    <>
      {run && <LiveRun key={run.id} card={card} run={run} />}
      {card.openAttention.map((call) => (
        <div key={call.id} className="notice call">
          <Call card={card.id} call={call} />
        </div>
      ))}
      <Unsent card={card.id} />
      {card.waitingOn.length > 0 && !card.openAttention.some(({ blocking }) => blocking) && (
        <div className={card.blockKind ? 'notice failed' : 'notice'}>
          <h3>{card.blockKind ? `Blocked: ${label(card.blockKind).toLowerCase()}` : 'Waiting'}</h3>
          <ul>
            {card.waitingOn.map((wait, index) => (
              <li key={index} className="plain">
                {waitText(wait, card)} {wait.cardId && <CardLink id={wait.cardId}>{shortId(wait.cardId)}</CardLink>}
              </li>
            ))}
          </ul>
        </div>
      )}
      {outcome && (
        <div className="notice">
          <h3>{card.result ? 'Result' : 'Latest summary'}</h3>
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
      {changed && <LazyChange card={changed} />}
    </>
  );
}
