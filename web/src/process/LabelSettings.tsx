import { Pencil, Plus } from 'lucide-react';
import {
  LabelCreateDocument,
  LabelDeleteDocument,
  LabelUpdateDocument,
  type BoardSettingsFragment,
  type LabelFragment,
} from '../api/generated';
import { write } from '../api/queries';
import { Confirm } from '../ui/Confirm';
import { openDialog } from '../ui/Dialog';
import { Input } from '../ui/fields';
import { FormDialog } from '../ui/Form';
import type { Values } from '../ui/values';
import { LabelDot } from './tags';

export function LabelSettings({ board }: { board: BoardSettingsFragment }) {
  return (
    <section>
      <div className="section-head">
        <h2>Labels</h2>
        <button className="button" onClick={() => openDialog(<LabelDialog board={board.slug} />)}>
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
              onClick={() => openDialog(<LabelDialog board={board.slug} label={label} />)}
            >
              <Pencil />
            </button>
          </li>
        ))}
      </ul>
    </section>
  );
}

function LabelDialog({ board, label }: { board: string; label?: LabelFragment }) {
  const save = (values: Values) => {
    const input = { board, name: values.text('name'), color: values.text('color') };
    return label
      ? write(LabelUpdateDocument, { input: { ...input, label: label.name } })
      : write(LabelCreateDocument, { input });
  };
  const remove = label && (
    <Confirm
      action="Delete"
      question={`Delete the label ${label.name}?`}
      onConfirm={() => write(LabelDeleteDocument, { input: { board, label: label.name } })}
    >
      It comes off every card that has it.
    </Confirm>
  );
  return (
    <FormDialog title={label ? 'Edit label' : 'New label'} action="Save" aside={remove} onSubmit={save}>
      <div className="fields">
        <Input label="Name" name="name" required maxLength={50} defaultValue={label?.name} />
        <Input label="Colour" name="color" type="color" defaultValue={label?.color ?? '#3e63dd'} />
      </div>
    </FormDialog>
  );
}
