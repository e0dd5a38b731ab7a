import { useId, type ComponentProps, type ReactNode } from 'react';
import { label as labelOf } from '../text/format';

interface Labelled {
  label: string;
  hint?: string;
}

type Control = (attributes: { id: string; 'aria-describedby'?: string }) => ReactNode;

function Field({ label, hint, control }: Labelled & { control: Control }) {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {control({ id, 'aria-describedby': hint && `${id}-hint` })}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

export function Input({ label, hint, ...props }: Labelled & ComponentProps<'input'>) {
  return <Field label={label} hint={hint} control={(own) => <input autoComplete="off" {...own} {...props} />} />;
}

export function TextArea({ label, hint, ...props }: Labelled & ComponentProps<'textarea'>) {
  return <Field label={label} hint={hint} control={(own) => <textarea {...own} {...props} />} />;
}

export function Select({ label, hint, ...props }: Labelled & ComponentProps<'select'>) {
  return <Field label={label} hint={hint} control={(own) => <select {...own} {...props} />} />;
}

export function Checkbox({ label, ...props }: { label: string } & ComponentProps<'input'>) {
  return (
    <label className="checkbox">
      <input type="checkbox" {...props} />
      {label}
    </label>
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
export function NameFields({ of }: { of?: { slug: string; name: string } }) {
  return (
    <div className="fields">
      <Input label="Name" name="name" required defaultValue={of?.name} />
      <Input label="Slug" name="slug" defaultValue={of?.slug} placeholder="From the name" autoCapitalize="none" />
    </div>
  );
}
