import { X } from 'lucide-react';
import { useEffect, useState } from 'react';
import { Link } from 'wouter';

const storageKey = 'last-here';
const longAway = 4 * 3_600_000;

/** Offers the digest to someone who has not looked at the board in this browser for some hours. */
export function DigestOffer() {
  const [since, setSince] = useState<number | null>(null);
  useEffect(() => {
    const note = () => {
      if (document.hidden) return;
      const last = Number(localStorage.getItem(storageKey));
      if (last > 0 && Date.now() - last > longAway) setSince((earlier) => earlier ?? last);
      localStorage.setItem(storageKey, String(Date.now()));
    };
    note();
    const timer = setInterval(note, 60_000);
    document.addEventListener('visibilitychange', note);
    return () => {
      clearInterval(timer);
      document.removeEventListener('visibilitychange', note);
    };
  }, []);
  return (
    since !== null && (
      <aside className="digest-offer" aria-label="While you were away">
        <Link href={`/digest?since=${new Date(since).toISOString()}`} onClick={() => setSince(null)}>
          See what happened while you were away
        </Link>
        <button className="icon-button" aria-label="Not now" onClick={() => setSince(null)}>
          <X />
        </button>
      </aside>
    )
  );
}
