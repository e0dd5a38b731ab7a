import { Component, useEffect, type ReactNode } from 'react';
import { Empty } from '../ui/notices';

const retryMs = 3000;
const reloadedKey = 'reloaded-at';

let scriptFailed = false;
addEventListener('vite:preloadError', () => (scriptFailed = true));

/** A browser never asks twice for a script that failed, so the tab is loaded again once the server answers. */
async function reloadIfReachable() {
  const tooSoon = Date.now() - Number(sessionStorage.getItem(reloadedKey)) < 4 * retryMs;
  if (!scriptFailed || tooSoon || !(await fetch('/readyz').catch(() => null))?.ok) return;
  sessionStorage.setItem(reloadedKey, String(Date.now()));
  location.reload();
}

function Failure() {
  useEffect(() => {
    const timer = setInterval(() => void reloadIfReachable(), retryMs);
    return () => clearInterval(timer);
  }, []);
  return (
    <Empty title="This could not be shown">
      <p>The server may be out of reach, or newer than this tab. What you have typed is kept.</p>
      <button className="button" onClick={() => location.reload()}>
        Reload
      </button>
    </Empty>
  );
}

/** Stands in for a part that failed to render, most often because its script could not be fetched. */
export class Crashed extends Component<{ children: ReactNode }, { failed: boolean }> {
  override state = { failed: false };

  static getDerivedStateFromError() {
    return { failed: true };
  }

  override render() {
    return this.state.failed ? <Failure /> : this.props.children;
  }
}
