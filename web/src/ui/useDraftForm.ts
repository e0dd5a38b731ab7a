import { useEffect, useEffectEvent, useState } from 'react';
import { useForm } from 'react-hook-form';
import { draftWritten, readDraft, resumeDraft, writeDraft, type Draft, type Fields } from './drafts';

/** A form whose every field is kept in the draft of that name, and follows it. With no name, nothing is kept. */
export function useDraftForm(name: string | null, start: Fields) {
  const load = () => resumeDraft(name === null ? null : readDraft(name), start);
  const [loaded, setLoaded] = useState(load);
  const form = useForm<Fields>({ defaultValues: loaded.typed });
  const draft = (): Draft => ({ ...loaded, typed: { ...form.getValues() } });

  const keep = useEffectEvent((kept: string) => writeDraft(kept, draft(), form.control));
  const follow = useEffectEvent(() => {
    const { name: written, writer } = draftWritten.get();
    if (written !== name || writer === form.control) return;
    const next = load();
    const emptied = Object.fromEntries(Object.keys(form.getValues()).map((field) => [field, '']));
    setLoaded(next);
    form.reset({ ...emptied, ...next.typed });
  });
  const { subscribe } = form;
  useEffect(() => {
    if (name === null) return;
    const stops = [
      draftWritten.subscribe(() => follow()),
      subscribe({ formState: { values: true }, callback: ({ type }) => type === 'change' && keep(name) }),
    ];
    return () => stops.forEach((stop) => stop());
  }, [name, subscribe]);

  return { form, loaded, draft };
}
