import { renderToStaticMarkup } from 'react-dom/server';
import ReactMarkdown from 'react-markdown';
import { describe, expect, test } from 'vitest';
import { duration, relativeTime, slugOf } from './format';
import { linkReferences } from './links';
import { plainOutput } from './terminal';

function linksIn(text: string, notesUrl: string | null = 'https://notes.test/vault'): string[] {
  const html = renderToStaticMarkup(
    <ReactMarkdown remarkPlugins={[[linkReferences, { notesUrl }]]}>{text}</ReactMarkdown>,
  );
  return [...html.matchAll(/href="([^"]*)"/g)].map((match) => match[1] ?? '');
}

describe('references in Markdown', () => {
  test.each([
    ['See t_0a1b2c.', ['/cards/t_0a1b2c']],
    ['`t_0a1b2c`, t_aaaaaa/t_bbbbbb', ['/cards/t_0a1b2c', '/cards/t_aaaaaa', '/cards/t_bbbbbb']],
    ['cart_0a1b2c and t_12', []],
    ['Read plans/café.md#goals.', ['https://notes.test/vault/plans/caf%C3%A9.md#goals']],
    ['[the plan](plans/q3.md) and `a.md`', ['https://notes.test/vault/plans/q3.md', 'https://notes.test/vault/a.md']],
    ['[t_0a1b2c `a.md`](https://else.test/b.md)', ['https://else.test/b.md']],
    ['```\nt_0a1b2c a.md\n```', []],
  ])('%j', (text, links) => expect(linksIn(text)).toEqual(links));

  test('note paths stay text when there is no base URL', () => expect(linksIn('plans/q3.md', null)).toEqual([]));
});

test('output loses its escapes and keeps the last state of a redrawn line', () => {
  expect(plainOutput('\x1b[1;31mred\x1b[0m\r\n10%\r99%\r\n\x1b]0;title\x07a\tb\x00')).toBe('red\n99%\na\tb');
});

test('a duration has at most two units', () => {
  expect([-3, 59, 60, 3600, 3900, 90_000].map(duration)).toEqual(['0s', '59s', '1m', '1h', '1h 5m', '1d 1h']);
});

test('a relative time looks both ways', () => {
  const now = Date.parse('2027-01-31T12:00:00Z');
  const times = ['2027-01-31T12:00:20Z', '2027-01-31T09:30:00+01:00', '2027-02-02T13:00:00Z'];
  expect(times.map((time) => relativeTime(time, now))).toEqual(['just now', '3h ago', 'in 2d']);
});

test('a slug is made from a name', () => expect(slugOf(' Café & Checkout v2! ', 'team')).toBe('cafe-checkout-v2'));

test('names in other scripts get slugs, and not the same one', () => {
  const slugs = ['開発', '営業', '開発 2', 'QA 部', 'QA 課'].map((name) => slugOf(name, 'team'));
  expect(new Set(slugs).size).toBe(5);
  for (const slug of slugs) expect(slug).toMatch(/^(team|qa)-[a-z0-9]+$/);
});
