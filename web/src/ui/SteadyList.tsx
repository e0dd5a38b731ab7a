import { useEffect, useEffectEvent, useRef, useState, type ReactNode } from 'react';
import { lastWrite } from '../api/request';

interface Row<Item> {
  key: string;
  item: Item;
  gone: boolean;
}

/** For so long after my own write from a row, its leaving is taken to be my doing. */
const ownMs = 5000;
/** The browser scrolls a little by itself, as when a box grows. */
const leastScroll = 100;

/** The rows as they were drawn, with those that have left marked, and then the new ones. */
export function steadied<Item>(drawn: Row<Item>[], fresh: Row<Item>[]): Row<Item>[] {
  const waiting = new Map(fresh.map((row) => [row.key, row]));
  const kept = drawn.map((row) => {
    const now = waiting.get(row.key);
    waiting.delete(row.key);
    return now ?? { ...row, gone: true };
  });
  return [...kept, ...waiting.values()];
}

export const differs = <Item,>(rows: Row<Item>[], from: Row<Item>[]) =>
  rows.length !== from.length || rows.some(({ item, gone }, at) => item !== from[at]?.item || gone !== from[at].gone);

/** The name of the row from which my last write was made, for a while, and the function that notes a row as touched. */
function useOwnRow(): [string | undefined, (key: string) => void] {
  const touched = useRef<string>(undefined);
  const [own, setOwn] = useState<string>();
  useEffect(() => {
    let timer: ReturnType<typeof setTimeout> | undefined;
    return lastWrite.subscribe(() => {
      const key = touched.current;
      const succeeded = () => {
        setOwn(key);
        clearTimeout(timer);
        timer = setTimeout(() => setOwn(undefined), ownMs);
      };
      lastWrite.get()?.then(succeeded, () => setOwn(undefined));
    });
  }, []);
  return [own, (key) => (touched.current = key)];
}

/** Calls `onScrolled` when the person scrolls the box that a list is in. */
function useScrolled(list: { current: Element | null }, onScrolled: () => void, enabled: boolean) {
  const scrolled = useEffectEvent(onScrolled);
  useEffect(() => {
    const box = list.current?.closest('main, .panel');
    if (!enabled || !box) return;
    const from = box.scrollTop;
    const listening = new AbortController();
    const options = { passive: true, signal: listening.signal };
    box.addEventListener('wheel', () => scrolled(), options);
    box.addEventListener('scroll', () => Math.abs(box.scrollTop - from) > leastScroll && scrolled(), options);
    return () => listening.abort();
  }, [list, enabled]);
}

interface Props<Item> {
  label: string;
  className: string;
  rowClass: string;
  items: Item[];
  keyOf: (item: Item) => string;
  /** For a row that holds several things: names them, so that dealing with one is not taken for dealing with all. */
  contentOf?: (item: Item) => string;
  /** Draws a row. One that is `gone` says who dealt with it, in place of its buttons. */
  children: (item: Item, gone: boolean, index: number) => ReactNode;
}

/**
 * A live list in which nothing moves under a finger. An item that someone else has dealt with keeps its place and its
 * height, and new ones come at the end, until the person scrolls or leaves.
 */
export function SteadyList<Item>({
  label,
  className,
  rowClass,
  items,
  keyOf,
  contentOf = keyOf,
  children,
}: Props<Item>) {
  const fresh = items.map((item) => ({ key: keyOf(item), item, gone: false }));
  const [drawn, setDrawn] = useState(fresh);
  const [own, touch] = useOwnRow();
  const rows = steadied(drawn, fresh).filter(({ item, gone }) => !gone || contentOf(item) !== own);
  if (differs(rows, drawn)) setDrawn(rows);

  const list = useRef<HTMLUListElement>(null);
  useScrolled(list, () => setDrawn(fresh), differs(rows, fresh));
  return (
    <ul ref={list} className={className} aria-label={label}>
      {rows.map(({ key, item, gone }, index) => (
        <li
          key={key}
          ref={keepHeight}
          className={rowClass}
          data-gone={gone}
          onClickCapture={() => touch(contentOf(item))}
          onKeyDownCapture={() => touch(contentOf(item))}
        >
          {children(item, gone, index)}
        </li>
      ))}
    </ul>
  );
}

/** Notes a row's height while it is live, which the style then keeps as its least. */
function keepHeight(row: HTMLLIElement) {
  const observer = new ResizeObserver(() => {
    if (row.dataset.gone !== 'true') row.style.setProperty('--height', `${row.getBoundingClientRect().height}px`);
  });
  observer.observe(row);
  return () => observer.disconnect();
}
