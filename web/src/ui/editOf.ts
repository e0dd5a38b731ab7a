import { ApiError } from '../api/request';
import { changedFields, isSame, resumeDraft, type Draft } from './drafts';
import { fieldsOf, Values, type Start } from './values';

/** Someone else has changed a field that was changed here too. The draft holds both texts. */
export class Clash extends Error {
  constructor(readonly draft: Draft) {
    super(
      'Someone changed this while you were editing. Their version is shown beside yours. Save again to replace it.',
    );
  }
}

/** Lays my changes over what is stored now, or throws a `Clash`. */
function merge(mine: Draft, stored: Start): Values {
  const base = fieldsOf(stored);
  const { typed } = resumeDraft(mine, base);
  const clashes = changedFields(mine).filter(
    (name) => !isSame(base[name], mine.base[name]) && !isSame(base[name], typed[name]),
  );
  if (clashes.length === 0) return new Values({ base, typed });
  throw new Clash({ base, typed, theirs: Object.fromEntries(clashes.map((name) => [name, base[name] ?? ''])) });
}

interface Edit<Thing> {
  shown: Thing;
  fields: (thing: Thing) => Start;
  /** Reads the thing as it is stored now. */
  read: () => Promise<Thing | null | undefined>;
  /** Gets the stored thing with my changes laid over it. It names that thing's version, where there is one. */
  save: (values: Values, stored: Thing) => Promise<unknown>;
}

const mostTries = 3;

/** The props of a form that edits something stored. Two people's changes to different fields both stand. */
export function editOf<Thing>({ shown, fields, read, save }: Edit<Thing>) {
  const onSubmit = async ({ draft }: Values) => {
    for (let tries = 1; ; tries++) {
      const stored = await read();
      if (!stored) throw new Error('Someone deleted or renamed this while you were editing.');
      try {
        return await save(merge(draft, fields(stored)), stored);
      } catch (error) {
        const overtaken = error instanceof ApiError && error.field === 'expectedVersion';
        if (!overtaken || tries === mostTries) throw error;
      }
    }
  };
  return { start: fields(shown), onSubmit, edits: true };
}
