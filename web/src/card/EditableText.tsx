import { Pencil } from 'lucide-react';
import { useRef, useState, type ReactNode } from 'react';
import type { CardDetailFragment } from '../api/generated';
import { Form } from '../ui/Form';
import { useSafeUpdate } from './useSafeUpdate';

interface Props {
  card: CardDetailFragment;
  field: 'title' | 'body';
}

const names = { title: 'Title', body: 'Description' };

/** Shows a card's title or body, and edits it in place. */
export function EditableText({ card, field, children }: Props & { children: ReactNode }) {
  const [editing, setEditing] = useState(false);
  const frame = useRef<HTMLDivElement>(null);
  const editable = card.verbs.includes('update');
  const stop = () => {
    setEditing(false);
    frame.current?.focus();
  };
  return (
    <div ref={frame} className="editable" tabIndex={-1}>
      {editing ? (
        <Editor card={card} field={field} onDone={stop} />
      ) : (
        <>
          <div className="grow" onDoubleClick={() => setEditing(editable)}>
            {children}
          </div>
          {editable && (
            <button
              className="icon-button"
              aria-label={`Edit the ${names[field].toLowerCase()}`}
              onClick={() => setEditing(true)}
            >
              <Pencil />
            </button>
          )}
        </>
      )}
    </div>
  );
}

function Editor({ card, field, onDone }: Props & { onDone: () => void }) {
  const { save, conflicted } = useSafeUpdate(card, (version) => version[field]);
  const [text, setText] = useState(card[field] ?? '');
  const submit = async () => {
    await save(field === 'body' && !text.trim() ? { clear: ['body'] } : { [field]: text });
    onDone();
  };
  const Control = field === 'title' ? 'input' : 'textarea';
  return (
    <Form action="Save" onSubmit={submit} onCancel={onDone}>
      <Control
        className={`edit-${field}`}
        aria-label={names[field]}
        autoFocus
        value={text}
        onChange={(event) => setText(event.target.value)}
      />
      {conflicted && (
        <div className="notice">
          <h3>Their version</h3>
          <p className="plain">{card[field]}</p>
        </div>
      )}
    </Form>
  );
}
