import { Pencil, Plus } from 'lucide-react';
import { Link } from 'wouter';
import {
  BoardCreateDocument,
  BoardPauseDocument,
  BoardResumeDocument,
  BoardUpdateDocument,
  type BoardSettingsFragment,
} from '../api/generated';
import { write } from '../api/queries';
import { managesBoard, readBoard, useWorkspace } from '../shell/workspace';
import { plural } from '../text/format';
import { openDialog } from '../ui/Dialog';
import { editOf } from '../ui/editOf';
import { Checkbox, Input, NameFields, Select, SlugOptions } from '../ui/fields';
import { FormDialog } from '../ui/Form';
import { attempt } from '../ui/toast';
import type { Values } from '../ui/values';
import { DeleteBoardButton } from './DeleteBoard';

export function Boards() {
  const { me, boards, teams } = useWorkspace();
  return (
    <section>
      <div className="section-head">
        <h2>Boards</h2>
        {managesBoard(me) && (
          <button className="button" onClick={() => openDialog(<BoardDialog />)}>
            <Plus />
            New board
          </button>
        )}
      </div>
      <ul className="rows" aria-label="Boards">
        {boards.map((board) => (
          <li key={board.slug}>
            <div className="grow">
              <div className="row">
                <Link href={`/?board=${board.slug}`}>
                  <b>{board.name}</b>
                </Link>
                {board.paused && (
                  <span className="tag" data-outcome="BUDGET">
                    Paused
                  </span>
                )}
              </div>
              <small>
                {board.slug} · {board.team ? `team ${board.team.slug} only` : 'everyone'} ·{' '}
                {board.autoDispatch ? 'automatic dispatch' : 'dispatch by hand'} · gives up after{' '}
                {plural(board.failureLimit, 'failure')}
              </small>
            </div>
            {managesBoard(me, board) && (
              <button
                className="button"
                onClick={() =>
                  attempt(
                    board.paused
                      ? write(BoardResumeDocument, { input: { board: board.slug } })
                      : write(BoardPauseDocument, { input: { board: board.slug } }),
                  )
                }
              >
                {board.paused ? 'Resume' : 'Pause'}
              </button>
            )}
            {managesBoard(me, board) && (
              <button
                className="icon-button"
                aria-label={`Edit ${board.name}`}
                onClick={() => openDialog(<BoardDialog board={board} />)}
              >
                <Pencil />
              </button>
            )}
          </li>
        ))}
      </ul>
      {me.role === 'OWNER' && teams.length === 0 && (
        <small>
          To keep a board to some people, <Link href="/team/channels">make a team</Link>.
        </small>
      )}
    </section>
  );
}

function settingsOf(board: BoardSettingsFragment) {
  const { name, slug, team, leaseMinutes, failureLimit, backoffSeconds, chainLimit, autoDispatch } = board;
  return { name, slug, team: team?.slug, leaseMinutes, failureLimit, backoffSeconds, chainLimit, autoDispatch };
}

function BoardDialog({ board }: { board?: BoardSettingsFragment }) {
  const { teams } = useWorkspace();
  const inputOf = (values: Values) => ({
    ...values.named('board'),
    team: values.optional('team'),
    leaseMinutes: values.number('leaseMinutes'),
    failureLimit: values.number('failureLimit'),
    backoffSeconds: values.number('backoffSeconds'),
    chainLimit: values.number('chainLimit'),
    autoDispatch: values.checked('autoDispatch'),
  });
  const update = (values: Values, { id, version }: BoardSettingsFragment) => {
    const clear = values.blank('team', 'leaseMinutes');
    return write(BoardUpdateDocument, { input: { ...inputOf(values), board: id, expectedVersion: version, clear } });
  };
  const form = board
    ? editOf({ shown: board, fields: settingsOf, read: () => readBoard(board), save: update })
    : {
        start: { autoDispatch: true },
        onSubmit: (values: Values) => write(BoardCreateDocument, { input: inputOf(values) }),
      };
  const setting = { type: 'number', placeholder: 'Default' };
  return (
    <FormDialog
      title={board ? 'Edit board' : 'New board'}
      action="Save"
      kind="board"
      subject={board?.id ?? ''}
      {...form}
      aside={board && <DeleteBoardButton board={board} />}
    >
      <NameFields />
      {teams.length > 0 && (
        <Select label="Seen by" name="team">
          <option value="">Everyone</option>
          <SlugOptions items={teams} />
        </Select>
      )}
      <div className="fields">
        <Input label="Lease in minutes" name="leaseMinutes" {...setting} hint="0: no expiry." />
        <Input label="Failure limit" name="failureLimit" {...setting} hint="1: nothing retries by itself." />
      </div>
      <div className="fields">
        <Input label="Back-off in seconds" name="backoffSeconds" {...setting} hint="Doubles with each failure." />
        <Input label="Chain limit" name="chainLimit" {...setting} hint="Cards that bots give themselves." />
      </div>
      <Checkbox label="Agents claim ready cards by themselves" name="autoDispatch" />
    </FormDialog>
  );
}
