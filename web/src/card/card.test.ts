import { expect, test } from 'vitest';
import { describeEvent } from './events';
import { layers } from './layers';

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
