import {
  createContext,
  use,
  useId,
  useLayoutEffect,
  useRef,
  useState,
  type ChangeEvent,
  type ComponentProps,
  type ReactNode,
} from 'react';
import { useController, useWatch } from 'react-hook-form';
import { label as labelOf } from '../text/format';
import { changedFields, type Draft, type Fields } from './drafts';

// The controls of a form. Each holds its value in the form's draft, under its name, and nowhere else.

/** The draft as its form loaded it. */
export const DraftContext = createContext<Draft>({ base: {}, typed: {} });

/** A field's text, for a part of the form that depends on it. */
export function useText(name: string): string {
  const value = useWatch<Fields>({ name });
  return typeof value === 'string' ? value : '';
}

export const useTicked = (name: string) => useWatch<Fields>({ name }) === true;

/** A field that holds several texts, and the function that sets them. */
export function useList(name: string): [string[], (list: string[]) => void] {
  const { value, onChange } = useController<Fields>({ name }).field;
  return [Array.isArray(value) ? value : [], onChange];
}

function useTextControl(name: string) {
  const { value, onChange } = useController<Fields>({ name }).field;
  return {
    name,
    value: typeof value === 'string' ? value : '',
    onChange: (event: ChangeEvent<{ value: string }>) => onChange(event.target.value),
  };
}

/** What someone else saved in a field while it was being changed here. */
function Theirs({ name }: { name: string }) {
  const theirs = use(DraftContext).theirs?.[name];
  if (theirs === undefined) return null;
  return (
    <div className="notice theirs" role="group" aria-label="Their version">
      <h3>Their version</h3>
      <p className="plain">{theirs === true ? 'Ticked' : theirs ? String(theirs) : 'Empty'}</p>
    </div>
  );
}

interface Labelled {
  label: string;
  hint?: string;
}

type Control = (attributes: { id: string; 'aria-describedby'?: string }) => ReactNode;

/** A control with its label. By itself, it is for one that is no part of a draft, such as a search. */
export function Field({ label, hint, control }: Labelled & { control: Control }) {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {control({ id, 'aria-describedby': hint && `${id}-hint` })}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

type Bound<Tag extends 'input' | 'textarea' | 'select'> = { name: string } & Omit<
  ComponentProps<Tag>,
  'value' | 'defaultValue' | 'checked' | 'defaultChecked' | 'onChange' | 'ref'
>;

/** An input with no label drawn. */
export function BareInput({ name, ...props }: Bound<'input'>) {
  return (
    <>
      <input autoComplete="off" {...props} {...useTextControl(name)} />
      <Theirs name={name} />
    </>
  );
}

/** A text area with no label drawn. */
export function BareTextArea({ name, ...props }: Bound<'textarea'>) {
  return (
    <>
      <textarea {...props} {...useTextControl(name)} />
      <Theirs name={name} />
    </>
  );
}

export function Input({ label, hint, ...props }: Labelled & Bound<'input'>) {
  return <Field label={label} hint={hint} control={(own) => <BareInput {...own} {...props} />} />;
}

export function TextArea({ label, hint, ...props }: Labelled & Bound<'textarea'>) {
  return <Field label={label} hint={hint} control={(own) => <BareTextArea {...own} {...props} />} />;
}

export function Select({ label, hint, name, children, ...props }: Labelled & Bound<'select'>) {
  const control = useTextControl(name);
  // A value that is no longer offered is still shown, so that the form never holds one thing and shows another.
  const select = useRef<HTMLSelectElement>(null);
  const [unlisted, setUnlisted] = useState<string>();
  useLayoutEffect(() => {
    if (select.current && select.current.value !== control.value) setUnlisted(control.value);
  }, [control.value, children]);
  const draw: Control = (own) => (
    <>
      <select ref={select} {...own} {...props} {...control}>
        {children}
        {unlisted === control.value && <option>{unlisted}</option>}
      </select>
      <Theirs name={name} />
    </>
  );
  return <Field label={label} hint={hint} control={draw} />;
}

export function Checkbox({ label, name }: { label: string; name: string }) {
  const { value, onChange } = useController<Fields>({ name }).field;
  return (
    <>
      <label className="checkbox">
        <input
          type="checkbox"
          name={name}
          checked={value === true}
          onChange={({ target }) => onChange(target.checked)}
        />
        {label}
      </label>
      <Theirs name={name} />
    </>
  );
}

/** A box to tick for each of several choices. */
export function Checkboxes({ label, name, choices }: { label: string; name: string; choices: string[] }) {
  const [ticked, setTicked] = useList(name);
  const shown = [...new Set([...choices, ...ticked])];
  if (shown.length === 0) return null;
  return (
    <div className="row wrap" role="group" aria-label={label}>
      {shown.map((choice) => (
        <label key={choice} className="checkbox">
          <input
            type="checkbox"
            name={name}
            checked={ticked.includes(choice)}
            onChange={({ target }) =>
              setTicked(target.checked ? [...ticked, choice] : ticked.filter((other) => other !== choice))
            }
          />
          {choice}
        </label>
      ))}
    </div>
  );
}

/** Fields that are folded away, unless the draft has something in them. */
export function Folded({ summary, children }: { summary: string; children: ReactNode }) {
  const draft = use(DraftContext);
  const details = useRef<HTMLDetailsElement>(null);
  useLayoutEffect(() => {
    if (changedFields(draft).some((name) => details.current?.querySelector(`[name="${name}"]`)))
      details.current?.setAttribute('open', '');
  }, [draft]);
  return (
    <details ref={details}>
      <summary>{summary}</summary>
      <div className="form">{children}</div>
    </details>
  );
}

/** An option for each value of an enum. */
export function EnumOptions({ values }: { values: readonly string[] }) {
  return values.map((value) => (
    <option key={value} value={value}>
      {labelOf(value)}
    </option>
  ));
}

/** An option for each board, team, project or feature. */
export function SlugOptions({ items }: { items: readonly { slug: string; name: string }[] }) {
  return items.map(({ slug, name }) => (
    <option key={slug} value={slug}>
      {name}
    </option>
  ));
}

/** The name and slug of a board, team, project or feature. */
export function NameFields() {
  return (
    <div className="fields">
      <Input label="Name" name="name" required />
      <Input label="Slug" name="slug" placeholder="From the name" autoCapitalize="none" />
    </div>
  );
}
