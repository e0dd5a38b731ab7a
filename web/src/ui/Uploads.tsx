import './files.css';
import { Paperclip, X } from 'lucide-react';
import { useEffect, useEffectEvent, useRef, useState } from 'react';
import { useFormContext } from 'react-hook-form';
import { upload } from '../api/files';
import { hasCode, randomKey } from '../api/request';
import { readDraft, writeDraft, type Fields } from './drafts';
import { useList } from './fields';
import { Problem } from './notices';
import type { Values } from './values';

// A file goes to the server as soon as it is given, and the draft holds its id and name. So it outlasts a reload.

const field = 'uploads';
const idOf = (entry: string) => entry.slice(0, entry.indexOf(' '));
const nameOf = (entry: string) => entry.slice(entry.indexOf(' ') + 1);

/** By id, for each file that has not arrived: waits for it, and sends it again if it got lost. */
const arrivals = new Map<string, () => Promise<void>>();

function send(id: string, file: File): Promise<void> {
  const sending = upload(id, file).then(() => void arrivals.delete(id));
  arrivals.set(id, () => sending.catch(() => send(id, file)));
  return sending;
}

const entriesOf = (draft: string) => [readDraft(draft)?.typed[field] || []].flat().map(String);

/** The ids of a form's files, once they have all arrived. It rejects if its draft has lost one by then, as by Cancel. */
export async function uploadsOf(values: Values): Promise<string[]> {
  const entries = values.all(field);
  await Promise.all(entries.flatMap((entry) => arrivals.get(idOf(entry))?.() ?? []));
  if (entries.some((entry) => !entriesOf(values.name).includes(entry)))
    throw new Error('Nothing was sent, since you took back a file that was on its way.');
  return entries.map(idOf);
}

/** Takes the files that have been sent out of their draft, for a form that has more to send. */
export function forgetUploads(values: Values): void {
  const draft = readDraft(values.name);
  const left = entriesOf(values.name).filter((entry) => !values.all(field).includes(entry));
  if (draft) writeDraft(values.name, { ...draft, typed: { ...draft.typed, [field]: left } });
}

/** Takes the files that are chosen here, or pasted or dropped anywhere in the form that it is in. */
export function Uploads({ compact }: { compact?: boolean }) {
  const { getValues } = useFormContext<Fields>();
  const [entries, setEntries] = useList(field);
  const [error, setError] = useState<unknown>(null);
  const picker = useRef<HTMLInputElement>(null);
  const current = () => [getValues(field) || []].flat().map(String);
  const remove = (entry: string) => setEntries(current().filter((other) => other !== entry));

  const add = (files: File[]) => {
    setError(null);
    const added = files.map((file) => {
      const id = randomKey();
      const entry = `${id} ${file.name}`;
      send(id, file).catch((cause: unknown) => {
        if (hasCode(cause, 'UNAVAILABLE')) return;
        setError(cause);
        remove(entry);
      });
      return entry;
    });
    setEntries([...current(), ...added]);
  };
  const take = useEffectEvent((event: ClipboardEvent | DragEvent) => {
    const data = 'dataTransfer' in event ? event.dataTransfer : event.clipboardData;
    // What is copied from a document or a sheet comes with a picture of itself.
    const isText = data?.types.includes('text/html') && data.types.includes('text/plain') && event.type === 'paste';
    if (!data?.types.includes('Files') || isText) return;
    event.preventDefault();
    if (event.type !== 'dragover') add([...data.files]);
  });
  useEffect(() => {
    const stop = new AbortController();
    for (const type of ['paste', 'dragover', 'drop'] as const)
      picker.current?.form?.addEventListener(type, (event) => take(event), { signal: stop.signal });
    return () => stop.abort();
  }, []);

  return (
    <div className="uploads" role="group" aria-label="Files">
      <button
        type="button"
        className={compact ? 'icon-button' : 'button quiet'}
        aria-label="Attach"
        onClick={() => picker.current?.click()}
      >
        <Paperclip /> {!compact && 'Attach'}
      </button>
      <input
        ref={picker}
        type="file"
        multiple
        hidden
        onChange={({ target }) => {
          add([...(target.files ?? [])]);
          target.value = '';
        }}
      />
      {entries.map((entry) => (
        <span key={entry} className="upload">
          <span className="clip">{nameOf(entry)}</span>
          <button
            type="button"
            className="icon-button"
            aria-label={`Remove ${nameOf(entry)}`}
            onClick={() => remove(entry)}
          >
            <X />
          </button>
        </span>
      ))}
      <Problem error={error} />
    </div>
  );
}

/** Whether the form that it is used in holds a file. */
export const useHasUploads = () => useList(field)[0].length > 0;
