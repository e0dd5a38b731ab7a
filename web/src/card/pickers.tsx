import { UserRoundX } from 'lucide-react';
import { CardPowersDocument } from '../api/generated';
import { request } from '../api/request';
import { movesOf, moveTitle, type Move } from '../process/names';
import { useWorkspace } from '../shell/workspace';
import { openDialog } from '../ui/Dialog';
import { Avatar, PriorityMark, StatusIcon } from '../ui/marks';
import { Picker } from '../ui/Picker';
import { attempt } from '../ui/toast';
import { assignCards, prioritiseCards } from './edits';
import { priorities, statuses } from './enums';
import { moveCards } from './moves';
import { byRuntime } from './options';

export function pickAmongMoves(ids: string[], moves: Move[]): void {
  const choices = moves.map((move) => ({
    name: moveTitle(move) + (move.force ? ' (force)' : ''),
    icon: <StatusIcon status={move.status} />,
    run: () => moveCards(ids, move),
  }));
  openDialog(<Picker title="Move to" choices={choices} empty="No such move is open to you." />);
}

/** Offers one card its legal moves. Several are offered every status, and the server names those in the way. */
export function pickMove(ids: string[]): void {
  const [id] = ids;
  if (id && ids.length === 1) {
    attempt(request(CardPowersDocument, { id }).then(({ card }) => pickAmongMoves(ids, card ? movesOf(card) : [])));
  } else {
    pickAmongMoves(
      ids,
      statuses.map((status) => ({ status, force: false })),
    );
  }
}

function AssigneePicker({ ids }: { ids: string[] }) {
  const assign = (name: string | null) => () => assignCards(ids, name);
  const choices = byRuntime(useWorkspace().members).flatMap(({ group, names }) =>
    names.map((name) => ({ name, group, icon: <Avatar name={name} />, run: assign(name) })),
  );
  return (
    <Picker title="Assign to" choices={[...choices, { name: 'Nobody', icon: <UserRoundX />, run: assign(null) }]} />
  );
}

export const pickAssignee = (ids: string[]) => openDialog(<AssigneePicker ids={ids} />);

export function pickPriority(ids: string[]): void {
  const choices = priorities.map(({ priority, name }) => ({
    name: `${priority} ${name}`,
    icon: <PriorityMark priority={priority} />,
    run: () => prioritiseCards(ids, priority),
  }));
  openDialog(<Picker title="Set priority" choices={choices} />);
}
