import type { ReactNode } from 'react';

export function Property({ name, children }: { name: string; children: ReactNode }) {
  return children ? (
    <div>
      <dt>{name}</dt>
      <dd>{children}</dd>
    </div>
  ) : null;
}

interface ChoiceProps {
  name: string;
  value: string | number;
  disabled: boolean;
  onChange: (value: string) => void;
  children: ReactNode;
}

export function ChoiceProperty({ name, onChange, ...select }: ChoiceProps) {
  return (
    <Property name={name}>
      <select className="quiet" aria-label={name} onChange={(event) => onChange(event.target.value)} {...select} />
    </Property>
  );
}
