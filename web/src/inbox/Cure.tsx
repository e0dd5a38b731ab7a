import { navigate } from 'wouter/use-browser-location';
import {
  BoardResumeDocument,
  CardLinkDocument,
  CardUnlinkDocument,
  CardUpdateDocument,
  MemberResumeDocument,
  type StuckQuery,
} from '../api/generated';
import { write } from '../api/queries';
import { request } from '../api/request';
import { CardLine, CardLink } from '../card/CardLink';
import { editCard } from '../card/edits';
import { moveCards } from '../card/moves';
import { nameCards } from '../card/names';
import { pickAssignee } from '../card/pickers';
import { managesBoard, useWorkspace } from '../shell/workspace';
import { Confirm } from '../ui/Confirm';
import { attempt } from '../ui/toast';
import { DecideInInbox } from './Call';

export type StuckCard = StuckQuery['stuckCardsConnection']['nodes'][number];

const curedOutside = [
  'agent_absent',
  'no_agent',
  'repo_absent',
  'repo_unusable',
  'base_fails',
  'handing_back',
  'landing_held',
  'landing_stuck',
];

/** The button that frees a stuck card. Where the cure lies outside the board, the server's advice stands beside it. */
export function Cure({ card, kind, advice }: StuckCard) {
  const { me, boards } = useWorkspace();
  const { id, version, assignee } = card;
  const board = boards.find(({ slug }) => slug === card.board.slug);
  if (kind === 'deadlock') return <Deadlock card={card} />;
  if (kind === 'stack_dropped') return <DecideInInbox />;
  const other = card.waitingOn.find((wait) => wait.kind === kind)?.card;
  const unlink = (dependsOn: string) =>
    attempt(
      editCard(id, request(CardUnlinkDocument, { input: { card: id, dependsOn } }), {
        said: () => `${nameCards([card])} no longer waits for it.`,
      }),
    );
  const letGo = () => moveCards([card], { status: 'READY', force: false });
  const give = ['Give it to someone…', () => pickAssignee([card])] as const;
  const asks = card.openAttention.some(({ blocking }) => blocking);
  // It is approved where its description is on screen.
  const held = card.blockKind === 'NEEDS_OWNER';

  const cures: Partial<Record<string, readonly [string, () => void] | false>> = {
    abandoned_dependency: other ? ['Stop waiting for it', () => unlink(other.id)] : false,
    blocked: !asks && !held && [card.blockKind === 'BUDGET' ? 'Grant the budget again' : 'Unblock', letGo],
    agent_disabled: give,
    agent_unfit: give,
    agent_absent: give,
    no_assignee: give,
    no_agent: give,
    board_paused: managesBoard(me, board) && [
      'Resume the board',
      () => attempt(write(BoardResumeDocument, { input: { board: card.board.slug } })),
    ],
    agent_paused: assignee !== null && [
      `Resume ${assignee.name}`,
      () => attempt(write(MemberResumeDocument, { input: { member: assignee.name } })),
    ],
    manual: [
      'Let its agent take it',
      () =>
        attempt(
          editCard(
            id,
            request(CardUpdateDocument, { input: { card: id, autoDispatch: true, expectedVersion: version } }),
            { said: () => `${nameCards([card])} is now dispatched automatically.` },
          ),
        ),
    ],
    cap: ['Raise the cap…', () => navigate('/caps')],
    triage: ['Accept', letGo],
    parked: ['Let it go', letGo],
  };
  const cure = cures[kind];
  const outside = curedOutside.includes(kind);
  return (
    <div className="row wrap">
      {cure ? (
        <button className="button" onClick={cure[1]}>
          {cure[0]}
        </button>
      ) : (
        <CardLink id={id} className="button">
          {asks
            ? 'Answer its question'
            : held
              ? 'Read it, to approve it'
              : kind === 'budget'
                ? 'Raise its budget'
                : 'Open it'}
        </CardLink>
      )}
      {outside && <small>{advice}</small>}
    </div>
  );
}

/** The board can only guess that a link is the wrong way round, so the blocked card comes first, and turning it asks. */
function Deadlock({ card }: Pick<StuckCard, 'card'>) {
  const blocked = card.waitingOn.flatMap((wait) => (wait.card?.status === 'BLOCKED' ? wait.card : []));
  const turnRound = async (other: string) => {
    await request(CardUnlinkDocument, { input: { card: card.id, dependsOn: other } });
    await write(CardLinkDocument, { input: { card: other, dependsOn: card.id } });
  };
  return blocked.map((other) => (
    <div key={other.id} className="row wrap">
      <CardLine card={other} />
      <Confirm action="Turn the link round" question="Turn the link round?" onConfirm={() => turnRound(other.id)}>
        {nameCards([card])} can then start, and {nameCards([other])} waits for it.
      </Confirm>
    </div>
  ));
}
