import { parsePatch, type StructuredPatchHunk } from 'diff';

export interface Line {
  kind: 'same' | 'added' | 'removed';
  /** In the old file for a removed line, and otherwise in the new one. */
  number: number;
  text: string;
}

export type Hunk = Line[];

function linesOf({ oldStart, newStart, lines }: StructuredPatchHunk): Hunk {
  let [before, after] = [oldStart, newStart];
  return lines.flatMap((line): Line[] => {
    const text = line.slice(1);
    if (line.startsWith('\\')) return [];
    if (line.startsWith('-')) return [{ kind: 'removed', number: before++, text }];
    if (line.startsWith('+')) return [{ kind: 'added', number: after++, text }];
    before++;
    return [{ kind: 'same', number: after++, text }];
  });
}

/** The hunks of each file in a patch, by its path: the new one, unless the file is deleted. */
export function hunksByPath(patch: string): Map<string, Hunk[]> {
  const files = new Map<string, Hunk[]>();
  for (const { oldFileName, newFileName, hunks } of parsePatch(patch)) {
    const path = (newFileName === '/dev/null' ? oldFileName : newFileName)?.slice(2);
    if (path) files.set(path, [...(files.get(path) ?? []), ...hunks.map(linesOf)]);
  }
  return files;
}
