import { Bell, BellOff } from 'lucide-react';
import { useEffect, useRef } from 'react';
import { navigate } from 'wouter/use-browser-location';
import { isNotHeartbeat, useRefreshOn } from '../api/feed';
import { InboxNewsDocument } from '../api/generated';
import { useApi } from '../api/queries';
import { Signal, useSignal } from '../api/signal';
import { plural } from '../text/format';
import { attempt } from '../ui/toast';
import { kinds } from './kinds';

const storageKey = 'notify';

/** More new items than this at once make one notification between them. */
const mostAtOnce = 3;

const available = 'Notification' in window && isSecureContext;

const wanted = new Signal(
  available && Notification.permission === 'granted' && localStorage.getItem(storageKey) === 'on',
);

/** Tabs that give the same tag show one notification between them. */
function notify(title: string, body: string, tag: string) {
  const notification = new Notification(title, { body, tag, icon: '/icon.svg' });
  notification.onclick = () => {
    focus();
    navigate('/inbox');
    notification.close();
  };
}

async function setWanted(on: boolean) {
  if (on) {
    if ((await Notification.requestPermission()) !== 'granted')
      throw new Error('The browser blocks notifications from this site. Allow them in its site settings.');
    try {
      notify('Notifications are on', 'They come while a tab of the board is open.', storageKey);
    } catch {
      throw new Error('This browser does not show notifications from a page.');
    }
  }
  localStorage.setItem(storageKey, on ? 'on' : 'off');
  wanted.set(on);
}

export function NotifyButton() {
  const on = useSignal(wanted);
  return (
    available && (
      <button className="button" onClick={() => attempt(setWanted(!on))}>
        {on ? <BellOff /> : <Bell />}
        {on ? 'Stop notifying' : 'Notify me'}
      </button>
    )
  );
}

/** Once asked to, announces each item that enters the inbox, unless the person is looking at it. */
export function useNotifications(): void {
  const enabled = useSignal(wanted);
  const { data, isFetchedAfterMount } = useApi(InboxNewsDocument, {}, { enabled });
  useRefreshOn(InboxNewsDocument, isNotHeartbeat, 1000);
  const items = enabled && isFetchedAfterMount ? data?.inbox.nodes : undefined;
  const known = useRef<Set<string>>(undefined);
  useEffect(() => {
    const before = known.current;
    known.current = items && new Set(items.map(({ id }) => id));
    if (!items || !before || (document.hasFocus() && location.pathname === '/inbox')) return;
    const fresh = items.filter(({ id }) => !before.has(id));
    if (fresh.length > mostAtOnce) notify(`${plural(fresh.length, 'new item')} in your inbox`, '', 'inbox');
    else
      for (const { id, kind, card, attention } of fresh)
        notify(`${kinds[kind]}: ${card.title}`, attention?.reason ?? '', id);
  }, [items]);
}
