/**
 * Wraps a task so that a burst of calls runs it at once, and then again at most every `pauseMs`.
 * Runs never overlap, and one always starts after the last call. The task handles its own errors.
 */
export function coalesce(task: () => Promise<unknown>, pauseMs: number): () => void {
  let busy = false;
  let wanted = false;
  const run = () => {
    wanted = busy;
    if (busy) return;
    busy = true;
    void task().finally(() =>
      setTimeout(() => {
        busy = false;
        if (wanted) run();
      }, pauseMs),
    );
  };
  return run;
}
