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
import { label } from '../text/format';
import { Confirm } from '../ui/Confirm';
import { openDialog } from '../ui/Dialog';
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
          <button className="button" onClick={() => openDialog(<ColumnDialog board={board.slug} />)}>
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
                    onClick={() => openDialog(<ColumnDialog board={board.slug} column={column} />)}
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

function ColumnDialog({ board, column }: { board: string; column?: ColumnEntryFragment }) {
  const save = (values: Values) => {
    const [name, wipLimit] = [values.text('name'), values.number('wipLimit')];
    if (!column) {
      const status = values.choice('status', statuses) ?? 'READY';
      return write(ColumnCreateDocument, { input: { board, name, status, wipLimit } });
    }
    const change = {
      name: name === columnTitle(column) ? null : name,
      entry: values.checked('entry') || null,
      clear: values.blank('wipLimit'),
    };
    return write(ColumnUpdateDocument, { input: { board, column: column.name, wipLimit, ...change } });
  };
  const remove = column && (
    <Confirm
      action="Delete"
      question={`Delete the column ${columnTitle(column)}?`}
      onConfirm={() => write(ColumnDeleteDocument, { input: { board, column: column.name } })}
    >
      It must hold no cards. If its status has no other column, one comes back whenever a card lands there.
    </Confirm>
  );
  return (
    <FormDialog title={column ? 'Edit column' : 'New column'} action="Save" aside={remove} onSubmit={save}>
      <Input label="Name" name="name" required maxLength={50} defaultValue={column && columnTitle(column)} />
      <div className="fields">
        <Select
          label="Status"
          name="status"
          disabled={column !== undefined}
          defaultValue={column?.status ?? 'READY'}
          hint="It carries the rules."
        >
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
          defaultValue={column?.wip?.limit}
        />
      </div>
      {column && !column.entry && <Checkbox label={`Cards enter ${label(column.status)} here`} name="entry" />}
    </FormDialog>
  );
}
