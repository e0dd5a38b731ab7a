import { Pencil, Plus } from 'lucide-react';
import {
  LabelCreateDocument,
  LabelDeleteDocument,
  LabelUpdateDocument,
  type BoardSettingsFragment,
  type LabelFragment,
} from '../api/generated';
import { write } from '../api/queries';
import { presentName } from '../board/view';
import { readBoard } from '../shell/workspace';
import { Confirm } from '../ui/Confirm';
import { openDialog } from '../ui/Dialog';
import { editOf } from '../ui/editOf';
import { Input } from '../ui/fields';
import { FormDialog } from '../ui/Form';
import type { Values } from '../ui/values';
import { LabelDot } from './tags';

export function LabelSettings({ board }: { board: BoardSettingsFragment }) {
  return (
    <section>
      <div className="section-head">
        <h2>Labels</h2>
        <button className="button" onClick={() => openDialog(<LabelDialog board={board} />)}>
          <Plus />
          New label
        </button>
      </div>
      {board.labels.length === 0 && (
        <p className="muted">None yet. A label tags cards, and the board can be filtered by it.</p>
      )}
      <ul className="rows settings" aria-label="Labels">
        {board.labels.map((label) => (
          <li key={label.name}>
            <div className="row grow">
              <LabelDot color={label.color} />
              <b>{label.name}</b>
            </div>
            <button
              className="icon-button"
              aria-label={`Edit ${label.name}`}
              onClick={() => openDialog(<LabelDialog board={board} label={label} />)}
            >
              <Pencil />
            </button>
          </li>
        ))}
      </ul>
    </section>
  );
}

function LabelDialog({ board, label }: { board: BoardSettingsFragment; label?: LabelFragment }) {
  const inputOf = (values: Values) => ({ board: board.slug, name: values.text('name'), color: values.text('color') });
  const read = async (was: string) => {
    const labels = (await readBoard(board))?.labels ?? [];
    return labels.find(({ name }) => name === presentName(was, labels));
  };
  const form = label
    ? editOf({
        shown: label,
        fields: ({ name, color }) => ({ name, color }),
        read: () => read(label.name),
        save: (values, { name }) => write(LabelUpdateDocument, { input: { ...inputOf(values), label: name } }),
      })
    : {
        start: { color: '#3e63dd' },
        onSubmit: (values: Values) => write(LabelCreateDocument, { input: inputOf(values) }),
      };
  const remove = label && (
    <Confirm
      action="Delete"
      question={`Delete the label ${label.name}?`}
      onConfirm={() => write(LabelDeleteDocument, { input: { board: board.slug, label: label.name } })}
    >
      It comes off every card that has it.
    </Confirm>
  );
  return (
    <FormDialog
      kind="label"
      subject={`${board.id}:${label?.name ?? ''}`}
      {...form}
      title={label ? 'Edit label' : 'New label'}
      action="Save"
      aside={remove}
    >
      <div className="fields">
        <Input label="Name" name="name" required maxLength={50} />
        <Input label="Colour" name="color" type="color" />
      </div>
    </FormDialog>
  );
}
