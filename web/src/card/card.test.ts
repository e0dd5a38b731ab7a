import { expect, test } from 'vitest';
import type { StepFragment } from '../api/generated';
import { describeEvent } from './events';
import { layers } from './layers';
import { withSteps, type Entry } from './entries';

function layered(ids: string, links: string[]): string[] {
  const edges = links.map((link) => ({ dependsOn: link.charAt(0), card: link.charAt(1) }));
  return layers(
    Array.from(ids, (id) => ({ id })),
    edges,
  ).map((layer) => layer.map(({ id }) => id).join(''));
}

test('a card is drawn after everything that it waits for', () => {
  expect(layered('dcba', ['ab', 'ac', 'bd', 'cd', 'ad', 'za'])).toEqual(['a', 'cb', 'd']);
});

test('a layer is ordered so that its lines do not cross', () =>
  expect(layered('abcd', ['ad', 'bc'])).toEqual(['ab', 'dc']));

test('links that look like a cycle are still drawn', () => expect(layered('ab', ['ab', 'ba'])).toEqual(['ab']));

test('an event tells its move and its words', () => {
  expect(describeEvent('moved', { from: 'todo', to: 'ready', forced: true, note: 'Cannot wait' })).toEqual({
    action: 'forced it (To do → Ready)',
    detail: 'Cannot wait',
  });
});

test('an event of a kind that is not known yet is still told', () => {
  expect(describeEvent('label_added', null)).toEqual({ action: 'recorded “Label added”' });
});

test('a transcript marks the steps that the board left out, and those that the page does', () => {
  const steps = (from: number, count: number) =>
    Array.from({ length: count }, (_, index): StepFragment => {
      return { number: from + index, kind: 'SAID', text: '', tool: null, call: null, failed: false, files: [] };
    });
  const gaps = (entries: Entry[]) => entries.flatMap(({ number, leftOut }) => (leftOut ? [[number, leftOut]] : []));
  const stored = withSteps([], [...steps(1, 500), ...steps(601, 1500)]);
  expect(gaps(stored)).toEqual([[601, 100]]);
  expect(gaps(withSteps(stored, steps(2101, 10)))).toEqual([[611, 110]]);
});
