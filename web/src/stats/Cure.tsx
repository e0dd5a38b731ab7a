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
import { CardLink } from '../card/CardLink';
import { moveCards } from '../card/moves';
import { pickAssignee } from '../card/pickers';
import { managesBoard, useWorkspace } from '../shell/workspace';
import { attempt } from '../ui/toast';

type Stuck = StuckQuery['stuckCardsConnection']['nodes'][number];

const curedOutside = ['agent_absent', 'repo_absent', 'repo_unusable', 'base_fails', 'landing_held', 'landing_stuck'];

/** The button that frees a stuck card. Where the cure lies outside the board, the server's advice stands beside it. */
export function Cure({ card, kind, problem, advice }: Stuck) {
  const { me, boards } = useWorkspace();
  const { id, version, assignee } = card;
  const board = boards.find(({ slug }) => slug === card.board.slug);
  const other =
    card.waitingOn.find((wait) => wait.cardId && (wait.kind === kind || problem.includes(wait.cardId)))?.cardId ?? '';
  const link = { input: { card: id, dependsOn: other } };
  const turnRound = () =>
    request(CardUnlinkDocument, link).then(() => write(CardLinkDocument, { input: { card: other, dependsOn: id } }));
  const letGo = () => moveCards([card], { status: 'READY', force: false });
  const give = ['Give it to someone…', () => pickAssignee([card])] as const;
  const asks = advice.startsWith('Answer');

  const cures: Partial<Record<string, readonly [string, () => void] | false>> = {
    deadlock: ['Turn the link round', () => attempt(turnRound())],
    abandoned_dependency: ['Stop waiting for it', () => attempt(write(CardUnlinkDocument, link))],
    blocked: !asks && [card.blockKind === 'BUDGET' ? 'Grant the budget again' : 'Unblock', letGo],
    agent_disabled: give,
    agent_unfit: give,
    agent_absent: give,
    no_assignee: give,
    board_paused: managesBoard(me, board) && [
      'Resume the board',
      () => attempt(write(BoardResumeDocument, { input: { board: card.board.slug } })),
    ],
    agent_paused: [
      `Resume ${assignee?.name ?? ''}`,
      () => attempt(write(MemberResumeDocument, { input: { member: assignee?.name ?? '' } })),
    ],
    manual: [
      'Let its agent take it',
      () => attempt(write(CardUpdateDocument, { input: { card: id, autoDispatch: true, expectedVersion: version } })),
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
          {asks ? 'Answer its question' : kind === 'budget' ? 'Raise its budget' : 'Open it'}
        </CardLink>
      )}
      {outside && <small>{advice.replace(/, or with a token.*/, '')}</small>}
    </div>
  );
}
