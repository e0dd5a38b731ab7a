import { ChevronDown } from 'lucide-react';
import { isNotHeartbeat, useRefreshOn } from '../api/feed';
import { MyWorkDocument, type MyWorkQuery } from '../api/generated';
import { usePages } from '../api/queries';
import { CardLine } from '../card/CardLink';
import { moveCards } from '../card/moves';
import { pickAmongMoves } from '../card/pickers';
import { columnTitle, movesOf, plainMove } from '../process/names';
import { LabelTags } from '../process/tags';
import { PriorityMark } from '../ui/marks';
import { Empty, Problem, ShowMore } from '../ui/notices';
import { SteadyList } from '../ui/SteadyList';
import { CardOutcome } from './outcomes';

type Work = MyWorkQuery['myWorkConnection']['nodes'][number];

const groups: [string, (card: Work) => boolean][] = [
  ['Continue', ({ status }) => status === 'RUNNING'],
  ['Yours to start', ({ status, assignee }) => status === 'READY' && assignee !== null],
  ['Free to take', ({ assignee }) => assignee === null],
];

export function MyWork({ board }: { board: string | null }) {
  const { nodes, more, error } = usePages(MyWorkDocument, { board }, (data) => data.myWorkConnection);
  useRefreshOn(MyWorkDocument, isNotHeartbeat, 500);
  if (!nodes) return <Problem error={error} />;
  return (
    <>
      {groups.map(([name, belongs]) => (
        <section key={name} className="work-group">
          <div className="section-head">
            <h2>{name}</h2>
          </div>
          <SteadyList
            label={name}
            className="rows"
            rowClass="work"
            items={nodes.filter(belongs)}
            keyOf={({ id }) => id}
          >
            {(card, gone) => (
              <>
                <PriorityMark priority={card.priority} />
                <CardLine card={card} />
                {gone ? <CardOutcome card={card.id} /> : <Steps card={card} />}
              </>
            )}
          </SteadyList>
        </section>
      ))}
      {nodes.length === 0 && (
        <Empty title="Nothing to take or continue">
          <p>A card shows here when you are running it, or when it is ready and is yours or nobody’s.</p>
        </Empty>
      )}
      <ShowMore key={nodes.length} onClick={more} whenSeen>
        Show more
      </ShowMore>
    </>
  );
}

function Steps({ card }: { card: Work }) {
  const moves = movesOf(card);
  const starting = card.status === 'READY';
  const next = plainMove(moves, [starting ? 'RUNNING' : 'DONE']);
  return (
    <div className="row wrap">
      <LabelTags labels={card.labels} />
      <small>{card.board.name}</small>
      <button
        className="button"
        aria-label={`Move ${card.title}`}
        disabled={moves.length === 0}
        onClick={() => pickAmongMoves([card], moves)}
      >
        {columnTitle(card.column)}
        <ChevronDown />
      </button>
      {next && (
        <button className="button" onClick={() => moveCards([card], next)}>
          {starting ? 'Start' : 'Complete'}
        </button>
      )}
    </div>
  );
}
