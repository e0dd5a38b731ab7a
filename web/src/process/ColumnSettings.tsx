import { ArrowDown, ArrowUp, Pencil, Plus } from 'lucide-react';
import {
  ColumnCreateDocument,
  ColumnDeleteDocument,
  ColumnUpdateDocument,
  type BoardSettingsFragment,
  type ColumnEntryFragment,
} from '../api/generated';
import { write } from '../api/queries';
import { statuses } from '../card/enums';
import { readBoard } from '../shell/workspace';
import { label } from '../text/format';
import { Confirm } from '../ui/Confirm';
import { openDialog } from '../ui/Dialog';
import { editOf } from '../ui/editOf';
import { Checkbox, EnumOptions, Input, Select } from '../ui/fields';
import { FormDialog } from '../ui/Form';
import { StatusIcon } from '../ui/marks';
import { attempt } from '../ui/toast';
import type { Values } from '../ui/values';
import { columnTitle } from './names';

export function ColumnSettings({ board, manages }: { board: BoardSettingsFragment; manages: boolean }) {
  const columns = board.columns.filter(({ hidden }) => !hidden);
  const isShared = (column: ColumnEntryFragment) =>
    columns.some((other) => other !== column && other.status === column.status);
  return (
    <section>
      <div className="section-head">
        <h2>Columns</h2>
        {manages && (
          <button className="button" onClick={() => openDialog(<ColumnDialog board={board} />)}>
            <Plus />
            New column
          </button>
        )}
      </div>
      <ol className="rows settings" aria-label="Columns">
        {columns.map((column, index) => {
          const title = columnTitle(column);
          const shift = (side: 'before' | 'after', neighbour?: ColumnEntryFragment) => (
            <button
              className="icon-button"
              aria-label={`Move ${title} ${side === 'before' ? 'earlier' : 'later'}`}
              disabled={!neighbour}
              onClick={() =>
                attempt(
                  write(ColumnUpdateDocument, {
                    input: { board: board.slug, column: column.name, [side]: neighbour?.name },
                  }),
                )
              }
            >
              {side === 'before' ? <ArrowUp /> : <ArrowDown />}
            </button>
          );
          return (
            <li key={column.name}>
              <div className="row wrap grow">
                <StatusIcon status={column.status} />
                <b>{title}</b>
                {title !== label(column.status) && <small>{label(column.status)}</small>}
                {column.entry && isShared(column) && <span className="tag">Cards enter here</span>}
                {column.wip && <span className="tag accent">Limit {column.wip.limit}</span>}
              </div>
              {manages && (
                <div className="controls">
                  {shift('before', columns[index - 1])}
                  {shift('after', columns[index + 1])}
                  <button
                    className="icon-button"
                    aria-label={`Edit ${title}`}
                    onClick={() => openDialog(<ColumnDialog board={board} column={column} />)}
                  >
                    <Pencil />
                  </button>
                </div>
              )}
            </li>
          );
        })}
      </ol>
    </section>
  );
}

function ColumnDialog({ board, column }: { board: BoardSettingsFragment; column?: ColumnEntryFragment }) {
  const create = (values: Values) => {
    const [name, status] = [values.text('name'), values.choice('status', statuses) ?? 'READY'];
    return write(ColumnCreateDocument, {
      input: { board: board.slug, name, status, wipLimit: values.number('wipLimit') },
    });
  };
  const update = (values: Values, { name }: ColumnEntryFragment) => {
    const change = {
      name: values.changed('name') ? values.text('name') : null,
      entry: values.checked('entry') || null,
      ...(values.changed('wipLimit') && { wipLimit: values.number('wipLimit'), clear: values.blank('wipLimit') }),
    };
    return write(ColumnUpdateDocument, { input: { board: board.slug, column: name, ...change } });
  };
  const form = column
    ? editOf({
        shown: column,
        fields: (each) => ({ name: columnTitle(each), status: each.status, wipLimit: each.wip?.limit }),
        read: async () => (await readBoard(board))?.columns.find(({ name }) => name === column.name),
        save: update,
      })
    : { start: { status: 'READY' }, onSubmit: create };
  const remove = column && (
    <Confirm
      action="Delete"
      question={`Delete the column ${columnTitle(column)}?`}
      onConfirm={() => write(ColumnDeleteDocument, { input: { board: board.slug, column: column.name } })}
    >
      It must hold no cards, and be in no flow. If its status has no other column, one comes back whenever a card lands
      there.
    </Confirm>
  );
  return (
    <FormDialog
      kind="column"
      subject={`${board.id}:${column?.name ?? ''}`}
      {...form}
      title={column ? 'Edit column' : 'New column'}
      action="Save"
      aside={remove}
    >
      <Input label="Name" name="name" required maxLength={50} />
      <div className="fields">
        <Select label="Status" name="status" disabled={column !== undefined} hint="It carries the rules.">
          <EnumOptions values={statuses} />
        </Select>
        <Input
          label="WIP limit"
          name="wipLimit"
          type="number"
          min={1}
          max={1000}
          placeholder="None"
          hint="Holds for moves and claims."
        />
      </div>
      {column && !column.entry && <Checkbox label={`Cards enter ${label(column.status)} here`} name="entry" />}
    </FormDialog>
  );
}
