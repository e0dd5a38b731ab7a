import { useState } from 'react';
import { CardDocument, CardUpdateDocument, type CardDetailFragment, type CardUpdateInput } from '../api/generated';
import { refresh } from '../api/queries';
import { ApiError, hasCode, request } from '../api/request';
import { label } from '../text/format';
import { editCard } from './edits';

const same = (a: unknown, b: unknown) => JSON.stringify(a) === JSON.stringify(b);

/**
 * Saves an edit of some fields of a card, begun when the component mounted. Only the fields that this person changed are
 * written, so another's edit of the rest stands. Another's edit of the same field rejects once, with `conflicted` set;
 * saving again then replaces it.
 */
export function useSafeUpdate<Fields extends Record<string, unknown>>(
  card: CardDetailFragment,
  read: (card: CardDetailFragment) => Fields,
  inputFor: (all: Fields, changed: Partial<Fields>) => Omit<CardUpdateInput, 'card'>,
) {
  const [begun] = useState(card);
  const [base, setBase] = useState(card);

  const save = async (typed: Fields) => {
    const mine = Object.keys(typed).filter((name) => !same(typed[name], read(begun)[name]));
    const changed = Object.fromEntries(mine.map((name) => [name, typed[name]])) as Partial<Fields>;
    const update = (onto: CardDetailFragment) => {
      const input = {
        ...inputFor({ ...read(onto), ...changed }, changed),
        card: card.id,
        expectedVersion: onto.version,
      };
      return editCard(card.id, request(CardUpdateDocument, { input }));
    };
    if (mine.length === 0) return;
    try {
      await update(base);
    } catch (error) {
      const now = hasCode(error, 'CONFLICT') && (await request(CardDocument, { id: card.id })).card;
      if (!now) throw error;
      const clashes = mine.filter(
        (name) => ![read(base)[name], typed[name]].some((value) => same(value, read(now)[name])),
      );
      if (clashes.length === 0) {
        await update(now);
        return;
      }
      await refresh(CardDocument);
      setBase(now);
      const fields = clashes.map((name) => label(name.replace(/[A-Z]/g, ' $&')).toLowerCase()).join(', ');
      throw new ApiError(
        'CONFLICT',
        `Someone changed this while you were editing (${fields}). Save again to replace their version with yours.`,
      );
    }
  };
  return { save, conflicted: base !== begun };
}
