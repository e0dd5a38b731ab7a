import { useLayoutEffect, useRef, type ReactNode } from 'react';

/** A box of output that grows. It stays at the end unless the reader has scrolled up. */
export function Tail({ label, className, children }: { label: string; className: string; children: ReactNode }) {
  const box = useRef<HTMLDivElement>(null);
  const atEnd = useRef(true);
  useLayoutEffect(() => {
    if (atEnd.current) box.current?.scrollTo({ top: box.current.scrollHeight });
  }, [children]);
  return (
    <div
      ref={box}
      className={className}
      role="log"
      aria-label={label}
      aria-live="off"
      tabIndex={0}
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) =>
        (atEnd.current = scrollHeight - scrollTop - clientHeight < 24)
      }
    >
      {children}
    </div>
  );
}
