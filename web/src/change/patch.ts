import { parsePatch, type StructuredPatch, type StructuredPatchHunk } from 'diff';
import type { ChangedFileFragment } from '../api/generated';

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

/** A file's path in a patch: the new one, unless the file is deleted. */
const pathOf = ({ oldFileName, newFileName }: StructuredPatch) =>
  (newFileName === '/dev/null' ? oldFileName : newFileName)?.slice(2);

/** The hunks of each file in a patch, by its path. */
export function hunksByPath(patch: string): Map<string, Hunk[]> {
  const files = new Map<string, Hunk[]>();
  for (const file of parsePatch(patch)) {
    const path = pathOf(file);
    if (path) files.set(path, [...(files.get(path) ?? []), ...file.hunks.map(linesOf)]);
  }
  return files;
}

/** The files of a round for which the lane sent only a patch. */
export function filesOfPatch(patch: string): ChangedFileFragment[] {
  return parsePatch(patch).flatMap((file) => {
    const path = pathOf(file);
    if (!path) return [];
    const count = (kind: Line['kind']) => file.hunks.flatMap(linesOf).filter((line) => line.kind === kind).length;
    return {
      path,
      oldPath: (file.isRename && file.oldFileName?.slice(2)) || null,
      oldMode: file.oldMode ?? null,
      newMode: file.newMode ?? null,
      added: count('added'),
      removed: count('removed'),
      binary: file.isBinary ?? false,
      leftOut: false,
      protected: false,
    };
  });
}
