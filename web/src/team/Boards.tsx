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
import { managesBoard, useWorkspace } from '../shell/workspace';
import { plural } from '../text/format';
import { openDialog } from '../ui/Dialog';
import { Checkbox, Input, NameFields, Select, SlugOptions } from '../ui/fields';
import { FormDialog } from '../ui/Form';
import { attempt } from '../ui/toast';
import type { Values } from '../ui/values';
import { DeleteBoardButton } from './DeleteBoard';

export function Boards() {
  const { me, boards } = useWorkspace();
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
    </section>
  );
}

function BoardDialog({ board }: { board?: BoardSettingsFragment }) {
  const { teams } = useWorkspace();
  const save = (values: Values) => {
    const input = {
      ...values.named('board'),
      team: values.optional('team'),
      leaseMinutes: values.number('leaseMinutes'),
      failureLimit: values.number('failureLimit'),
      backoffSeconds: values.number('backoffSeconds'),
      chainLimit: values.number('chainLimit'),
      autoDispatch: values.checked('autoDispatch'),
    };
    if (!board) return write(BoardCreateDocument, { input });
    return write(BoardUpdateDocument, {
      input: {
        ...input,
        board: board.slug,
        expectedVersion: board.version,
        clear: values.blank('team', 'leaseMinutes'),
      },
    });
  };
  const setting = { type: 'number', placeholder: 'Default' };
  return (
    <FormDialog
      title={board ? 'Edit board' : 'New board'}
      action="Save"
      onSubmit={save}
      aside={board && <DeleteBoardButton board={board} />}
    >
      <NameFields of={board} />
      <Select label="Seen by" name="team" defaultValue={board?.team?.slug}>
        <option value="">Everyone</option>
        <SlugOptions items={teams} />
      </Select>
      <div className="fields">
        <Input
          label="Lease in minutes"
          name="leaseMinutes"
          {...setting}
          hint="0: no expiry."
          defaultValue={board?.leaseMinutes ?? ''}
        />
        <Input
          label="Failure limit"
          name="failureLimit"
          {...setting}
          hint="1: nothing retries by itself."
          defaultValue={board?.failureLimit}
        />
      </div>
      <div className="fields">
        <Input
          label="Back-off in seconds"
          name="backoffSeconds"
          {...setting}
          hint="Doubles with each failure."
          defaultValue={board?.backoffSeconds}
        />
        <Input
          label="Chain limit"
          name="chainLimit"
          {...setting}
          hint="Cards that bots give themselves."
          defaultValue={board?.chainLimit}
        />
      </div>
      <Checkbox
        label="Agents claim ready cards by themselves"
        name="autoDispatch"
        defaultChecked={board?.autoDispatch ?? true}
      />
    </FormDialog>
  );
}
