import type { ReactNode } from 'react';
import { useTitle } from './useTitle';

interface Props {
  title: string;
  actions?: ReactNode;
  children: ReactNode;
}

/** The frame of every page but the board. */
export function Page({ title, actions, children }: Props) {
  useTitle(title);
  return (
    <div className="page">
      <header className="page-header">
        <h1>{title}</h1>
        {actions}
      </header>
      {children}
    </div>
  );
}
