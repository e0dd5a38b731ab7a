import './files.css';
import { Paperclip, X } from 'lucide-react';
import { useEffect, useEffectEvent, useRef, useState } from 'react';
import { useFormContext } from 'react-hook-form';
import { upload } from '../api/files';
import { randomKey } from '../api/request';
import type { Fields } from './drafts';
import { useList } from './fields';
import { Problem } from './notices';
import type { Values } from './values';

// A file goes to the server as soon as it is given, and the draft holds its id and name. So it outlasts a reload.

const field = 'uploads';
const idOf = (entry: string) => entry.slice(0, entry.indexOf(' '));
const nameOf = (entry: string) => entry.slice(entry.indexOf(' ') + 1);

const sent = new Map<string, Promise<void>>();

/** The ids of a form's files, once they have all arrived. */
export async function uploadsOf(values: Values): Promise<string[]> {
  const ids = values.all(field).map(idOf);
  await Promise.all(ids.flatMap((id) => sent.get(id) ?? []));
  return ids;
}

/** Takes the files that are chosen here, or pasted or dropped anywhere in the form that it is in. */
export function Uploads() {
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
      const [entry, sending] = [`${id} ${file.name}`, upload(id, file)];
      sent.set(id, sending);
      sending.catch((cause: unknown) => {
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
      <button type="button" className="button quiet" onClick={() => picker.current?.click()}>
        <Paperclip /> Attach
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
