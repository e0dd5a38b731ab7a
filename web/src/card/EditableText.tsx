import { Pencil } from 'lucide-react';
import { useRef, useState, type ReactNode } from 'react';
import type { CardDetailFragment } from '../api/generated';
import { useDraftSubjects } from '../ui/drafts';
import { BareInput, BareTextArea } from '../ui/fields';
import { Form } from '../ui/Form';
import { editOfCard } from './editOfCard';

interface Props {
  card: CardDetailFragment;
  field: 'title' | 'body';
}

const names = { title: 'Title', body: 'Description' };

/** Shows a card's title or body, and edits it in place. */
export function EditableText({ card, field, children }: Props & { children: ReactNode }) {
  const draft = useDraftSubjects(`card-${field}`).includes(card.id);
  const [editing, setEditing] = useState(draft);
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
            {draft && (
              <button className="tag accent" onClick={() => setEditing(true)}>
                You have an unsaved edit
              </button>
            )}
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
  const edit = editOfCard(
    card,
    (stored) => ({ text: stored[field] }),
    (values) => (field === 'body' && !values.text('text') ? { clear: ['body'] } : { [field]: values.raw('text') }),
  );
  const Control = field === 'title' ? BareInput : BareTextArea;
  return (
    <Form kind={`card-${field}`} {...edit} action="Save" onSent={onDone} onCancel={onDone} onLeave={onDone}>
      <Control name="text" className={`edit-${field}`} aria-label={names[field]} autoFocus />
    </Form>
  );
}
