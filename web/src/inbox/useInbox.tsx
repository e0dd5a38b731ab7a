import './inbox.css';
import { useEffect, useLayoutEffect } from 'react';
import { navigate } from 'wouter/use-browser-location';
import { isNotHeartbeat, useRefreshOn } from '../api/feed';
import { InboxCountDocument } from '../api/generated';
import { useApi } from '../api/queries';
import { useSignal } from '../api/signal';
import { titleCount } from '../shell/useTitle';
import { useNotifications } from './notifications';

/** Keeps the inbox in view on every page: its count, its notifications, and on a phone the first screen. */
export function useInbox(): void {
  const count = useApi(InboxCountDocument, {}).data?.inboxCount ?? 0;
  useRefreshOn(InboxCountDocument, isNotHeartbeat, 1000);
  useEffect(() => {
    titleCount.set(count);
    return () => titleCount.set(0);
  }, [count]);
  useNotifications();
  useLayoutEffect(() => {
    const reloaded = performance
      .getEntriesByType('navigation')
      .some((entry) => 'type' in entry && entry.type === 'reload');
    if (location.pathname === '/' && !location.search && !reloaded && matchMedia('(width < 720px)').matches)
      navigate('/inbox', { replace: true });
  }, []);
}

export function InboxBadge() {
  const count = useSignal(titleCount);
  return count > 0 && <span className="inbox-badge">{count > 99 ? '99+' : count}</span>;
}
