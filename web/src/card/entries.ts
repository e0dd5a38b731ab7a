import type { StepFragment } from '../api/generated';

/** A step, with the result that answers it if it is a tool's call, and how many steps are left out just before it. */
export type Entry = StepFragment & { result?: StepFragment; leftOut?: number };

/** As the board does, the page keeps the beginning and the end of a long transcript. */
const [keptFirst, keptLast] = [500, 1500];

const stepsIn = ({ result, leftOut = 0 }: Entry) => leftOut + (result ? 2 : 1);

/** Entries that do not change keep their identity, so that only new ones are drawn. */
export function withSteps(entries: Entry[], steps: StepFragment[]): Entry[] {
  const all = [...entries];
  let counted = all.reduce((sum, entry) => sum + stepsIn(entry), 0);
  for (const step of steps) {
    const leftOut = step.number - counted - 1;
    const joins = step.kind === 'TOOL_RESULT' && leftOut <= 0;
    const at = joins ? all.findLastIndex(({ call, result }) => call && call === step.call && !result) : -1;
    const call = all[at];
    if (call) all[at] = { ...call, result: step };
    else all.push(leftOut > 0 ? { ...step, leftOut } : step);
    counted = step.number;
  }
  const cut = all.splice(keptFirst, all.length - keptFirst - keptLast);
  const next = all[keptFirst];
  if (next && cut.length > 0)
    all[keptFirst] = { ...next, leftOut: cut.reduce((sum, entry) => sum + stepsIn(entry), next.leftOut ?? 0) };
  return all;
}
