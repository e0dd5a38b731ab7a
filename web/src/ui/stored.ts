import { useSyncExternalStore } from 'react';
import { Signal } from '../api/signal';

const changed = new Signal(0);

export const readStored = <Item>(key: string) => JSON.parse(localStorage.getItem(key) ?? '[]') as Item[];

/** A list that this browser remembers. */
export function useStored<Item>(key: string): [Item[], (items: Item[]) => void] {
  useSyncExternalStore(changed.subscribe, changed.get);
  const store = (items: Item[]) => {
    localStorage.setItem(key, JSON.stringify(items));
    changed.set(changed.get() + 1);
  };
  return [readStored(key), store];
}
