import { ChevronDown } from 'lucide-react';
import { isNotHeartbeat, useRefreshOn } from '../api/feed';
import { MyWorkDocument, type MyWorkQuery } from '../api/generated';
import { usePages } from '../api/queries';
import { CardLine } from '../card/CardLink';
import { moveCards } from '../card/moves';
import { pickAmongMoves } from '../card/pickers';
import { Page } from '../shell/Page';
import { BoardChoice } from '../stats/BoardChoice';
import { PriorityMark } from '../ui/marks';
import { Empty, Problem, ShowMore } from '../ui/notices';
import { useParam } from '../ui/useParam';
import { columnTitle, movesOf, plainMove } from './names';
import { LabelTags } from './tags';

type Work = MyWorkQuery['myWorkConnection']['nodes'][number];

const groups: [string, (card: Work) => boolean][] = [
  ['Continue', ({ status }) => status === 'RUNNING'],
  ['Yours to start', ({ status, assignee }) => status === 'READY' && assignee !== null],
  ['Free to take', ({ assignee }) => assignee === null],
];

export default function WorkPage() {
  const [board] = useParam('board');
  const { nodes, more, error } = usePages(MyWorkDocument, { board }, (data) => data.myWorkConnection);
  useRefreshOn(MyWorkDocument, isNotHeartbeat, 500);
  return (
    <Page title="My work" actions={<BoardChoice />}>
      <Problem error={error} />
      {nodes?.length === 0 && (
        <Empty title="Nothing to take or continue">
          <p>A card shows here when you are running it, or when it is ready and is yours or nobody’s.</p>
        </Empty>
      )}
      {groups.map(([name, belongs]) => {
        const cards = nodes?.filter(belongs) ?? [];
        return (
          cards.length > 0 && (
            <section key={name}>
              <div className="section-head">
                <h2>{name}</h2>
              </div>
              <ul className="rows" aria-label={name}>
                {cards.map((card) => (
                  <WorkRow key={card.id} card={card} />
                ))}
              </ul>
            </section>
          )
        );
      })}
      <ShowMore key={nodes?.length} onClick={more} whenSeen>
        Show more
      </ShowMore>
    </Page>
  );
}

function WorkRow({ card }: { card: Work }) {
  const moves = movesOf(card);
  const starting = card.status === 'READY';
  const next = plainMove(moves, [starting ? 'RUNNING' : 'DONE']);
  return (
    <li className="work">
      <PriorityMark priority={card.priority} />
      <CardLine card={card} />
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
    </li>
  );
}
