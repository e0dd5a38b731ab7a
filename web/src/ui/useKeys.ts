import { useEffect, useEffectEvent } from 'react';
import { isDialogOpen } from './Dialog';
import { isLostTyping, isTextField } from './lostTyping';

/** Return false to leave the key to the browser and to other handlers. */
type Handler = (event: KeyboardEvent) => unknown;

const chordMs = 1500;
let chordStartedAt = -Infinity;
const names = new WeakMap<KeyboardEvent, string>();

/** Names a key press: "c", "Escape", "mod+k", or "g p" for the second key after a "g". */
function nameOf(event: KeyboardEvent): string {
  const known = names.get(event);
  if (known !== undefined) return known;
  const chord = event.timeStamp - chordStartedAt < chordMs ? 'g ' : '';
  const name = event.metaKey || event.ctrlKey ? `mod+${event.key}` : chord + event.key;
  chordStartedAt = name === 'g' ? event.timeStamp : -Infinity;
  names.set(event, name);
  return name;
}

const isTyping = ({ target }: KeyboardEvent) => isTextField(target) || isLostTyping();

/** Binds keys while no dialog is open. Of a text field's keys, only the palette's counts. */
export function useKeys(bindings: Record<string, Handler | undefined>, { first = false } = {}) {
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    if (event.defaultPrevented || event.altKey || isDialogOpen()) return;
    if (isTyping(event) && !((event.metaKey || event.ctrlKey) && event.key === 'k')) return;
    const handler = bindings[nameOf(event)];
    if (handler && handler(event) !== false) event.preventDefault();
  });
  useEffect(() => {
    // An event reaches the document before the window.
    const listening = new AbortController();
    const listener = (event: KeyboardEvent) => onKey(event);
    if (first) document.addEventListener('keydown', listener, { signal: listening.signal });
    else window.addEventListener('keydown', listener, { signal: listening.signal });
    return () => listening.abort();
  }, [first]);
}
