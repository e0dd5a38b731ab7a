import { useEffect } from 'react';
import { Signal } from '../api/signal';

/** The number that leads the tab's title, unless it is 0. */
export const titleCount = new Signal(0);

/** The titles of what is shown. The last is on top. */
let shown: { title: string }[] = [];

function nameTab() {
  const [count, top] = [titleCount.get(), shown.at(-1)];
  document.title = `${count > 0 ? `(${count}) ` : ''}${top ? `${top.title} · ` : ''}Board`;
}
titleCount.subscribe(nameTab);

/** Names the tab while the component is shown. */
export function useTitle(title: string | undefined): void {
  useEffect(() => {
    if (title === undefined) return;
    const mine = { title };
    shown.push(mine);
    nameTab();
    return () => {
      shown = shown.filter((other) => other !== mine);
      nameTab();
    };
  }, [title]);
}
