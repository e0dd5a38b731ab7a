import { useEffect } from 'react';

/** Names the tab while the component is shown. */
export function useTitle(title: string | undefined): void {
  useEffect(() => {
    if (title === undefined) return;
    const before = document.title;
    const mine = `${title} · Board`;
    document.title = mine;
    return () => {
      if (document.title === mine.replace(/\s+/g, ' ')) document.title = before;
    };
  }, [title]);
}
