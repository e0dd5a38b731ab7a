import type { RootContent } from 'hast';
import { common, createLowlight } from 'lowlight';
import type { Hunk } from './patch';

const lowlight = createLowlight(common);

/** Past this, such as in minified code, colour would take seconds. */
const longestLine = 1000;

export interface Token {
  text: string;
  className?: string;
}

function tokensOf(node: RootContent, className?: string): Token[] {
  if (node.type === 'text') return [{ text: node.value, className }];
  if (node.type !== 'element') return [];
  const own = node.properties.className;
  return node.children.flatMap((child) => tokensOf(child, Array.isArray(own) ? String(own[0]) : className));
}

function highlightLines(language: string, lines: string[]): Token[][] {
  const coloured: Token[][] = [[]];
  const tokens = lowlight.highlight(language, lines.join('\n')).children.flatMap((node) => tokensOf(node));
  for (const { text, className } of tokens) {
    text.split('\n').forEach((part, index) => {
      if (index > 0) coloured.push([]);
      if (part) coloured.at(-1)?.push({ text: part, className });
    });
  }
  return coloured;
}

/** The tokens of each line of a hunk. Each side is read as a whole, so that a comment of several lines keeps its colour. */
export function highlight(path: string, hunk: Hunk): Token[][] {
  const language = path.split(/[./]/).at(-1) ?? '';
  if (!lowlight.registered(language) || hunk.some(({ text }) => text.length > longestLine))
    return hunk.map(({ text }) => [{ text }]);
  const side = (without: string) => {
    const lines = hunk.filter(({ kind }) => kind !== without);
    const coloured = highlightLines(
      language,
      lines.map(({ text }) => text),
    );
    return lines.map((line, index) => [line, coloured[index]] as const);
  };
  const tokens = new Map([...side('added'), ...side('removed')]);
  return hunk.map((line) => tokens.get(line) ?? []);
}
