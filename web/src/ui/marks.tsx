import type { ReactNode } from 'react';
import type { CardStatus } from '../api/generated';
import { label } from '../text/format';

const statusShapes: Record<CardStatus, ReactNode> = {
  TRIAGE: <circle cx="8" cy="8" r="6" strokeDasharray="1.7 3" />,
  TODO: <circle cx="8" cy="8" r="6" />,
  SCHEDULED: (
    <>
      <circle cx="8" cy="8" r="6" />
      <path d="M8 5v3l2 1.2" />
    </>
  ),
  READY: (
    <>
      <circle cx="8" cy="8" r="6" />
      <circle cx="8" cy="8" r="2.2" className="solid" />
    </>
  ),
  RUNNING: (
    <>
      <circle cx="8" cy="8" r="6" />
      <path d="M8 4a4 4 0 0 1 0 8z" className="solid" />
    </>
  ),
  REVIEW: (
    <>
      <circle cx="8" cy="8" r="6" />
      <path d="M8 4a4 4 0 1 1-4 4h4z" className="solid" />
    </>
  ),
  BLOCKED: (
    <>
      <circle cx="8" cy="8" r="6.8" className="solid" />
      <path d="M5.2 8h5.6" className="cut" />
    </>
  ),
  DONE: (
    <>
      <circle cx="8" cy="8" r="6.8" className="solid" />
      <path d="m5.2 8.2 2 2 3.6-4" className="cut" />
    </>
  ),
  ARCHIVED: (
    <>
      <circle cx="8" cy="8" r="6.8" className="solid" />
      <path d="m5.8 5.8 4.4 4.4m0-4.4-4.4 4.4" className="cut" />
    </>
  ),
};

/** Pass `named` where no text beside it gives the status. */
export function StatusIcon({ status, named }: { status: CardStatus; named?: boolean }) {
  const name = named ? { role: 'img', 'aria-label': label(status) } : { 'aria-hidden': true };
  return (
    <svg className="status-icon" data-status={status} viewBox="0 0 16 16" {...name}>
      {statusShapes[status]}
    </svg>
  );
}

export function PriorityMark({ priority }: { priority: number }) {
  return (
    <span className="priority" data-priority={priority} title={`Priority ${priority}`}>
      P{priority}
    </span>
  );
}

/** A member's initials, in a colour that follows from the name. */
export function Avatar({ name }: { name: string }) {
  const hue = Array.from(name).reduce((sum, letter) => ((sum + letter.charCodeAt(0)) * 137) % 359, 0);
  const initials = name
    .split(/[-_.]/, 2)
    .map((part) => part.charAt(0))
    .join('');
  return <span className="avatar" style={{ color: `hsl(${hue} 45% 36%)` }} data-initials={initials} aria-hidden />;
}

export function Who({ name }: { name: string }) {
  return (
    <span className="who">
      <Avatar name={name} />
      <span className="clip">{name}</span>
    </span>
  );
}
