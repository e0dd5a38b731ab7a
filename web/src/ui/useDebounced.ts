import { useEffect, useState } from 'react';

/** The value, once typing has paused. */
export function useDebounced<T>(value: T, pauseMs = 120): T {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), pauseMs);
    return () => clearTimeout(timer);
  }, [value, pauseMs]);
  return settled;
}
