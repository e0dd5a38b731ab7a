import { expect, test, vi } from 'vitest';
import { coalesce } from './coalesce';

test('a burst of calls runs the task at once and one more time', async () => {
  vi.useFakeTimers();
  const task = vi.fn(() => Promise.resolve());
  const run = coalesce(task, 100);
  for (let call = 0; call < 5; call++) run();
  expect(task).toHaveBeenCalledTimes(1);
  await vi.runAllTimersAsync();
  expect(task).toHaveBeenCalledTimes(2);
  vi.useRealTimers();
});
