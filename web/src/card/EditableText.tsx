import { Pencil } from 'lucide-react';
import { useRef, useState, type ReactNode } from 'react';
import type { CardDetailFragment } from '../api/generated';
import { readDraft, useDraft } from '../ui/drafts';
import { Form } from '../ui/Form';
import { useSafeUpdate } from './useSafeUpdate';

interface Props {
  card: CardDetailFragment;
  field: 'title' | 'body';
}

const names = { title: 'Title', body: 'Description' };

/** Shows a card's title or body, and edits it in place. */
export function EditableText({ card, field, children }: Props & { children: ReactNode }) {
  const name = `${field}:${card.id}`;
  const [draft] = useDraft(name);
  const [editing, setEditing] = useState(() => readDraft(name) !== '');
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

/** It keeps what the edit began from, so that a later save still notices another's change. */
interface Draft {
  from: { version: number; text: string };
  text: string;
}

function Editor({ card, field, onDone }: Props & { onDone: () => void }) {
  const [saved, keep] = useDraft(`${field}:${card.id}`);
  const draft = saved ? (JSON.parse(saved) as Draft) : null;
  const [from] = useState(draft?.from ?? { version: card.version, text: card[field] ?? '' });
  const text = draft?.text ?? from.text;
  const { save, conflicted } = useSafeUpdate(
    { ...card, version: from.version, [field]: from.text },
    (version) => ({ [field]: version[field] ?? '' }),
    (all) => (field === 'body' && !all.body?.trim() ? { clear: ['body'] } : all),
  );
  const finish = () => {
    keep('');
    onDone();
  };
  const submit = async () => {
    await save({ [field]: text });
    if (readDraft(`${field}:${card.id}`) === saved) finish();
  };
  const Control = field === 'title' ? 'input' : 'textarea';
  return (
    <Form action="Save" onSubmit={submit} onCancel={finish} onLeave={onDone}>
      <Control
        className={`edit-${field}`}
        aria-label={names[field]}
        autoFocus
        value={text}
        onChange={(event) => keep(JSON.stringify({ from, text: event.target.value } satisfies Draft))}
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
