import { useState } from 'react';
import { CardDocument, CardUpdateDocument, type CardDetailFragment, type CardUpdateInput } from '../api/generated';
import { refresh } from '../api/queries';
import { ApiError, hasCode, request } from '../api/request';
import { editCard } from './edits';

/**
 * Saves an edit of the part of a card that `part` reads, as it stood when the component mounted.
 * A change to another part in the meantime is no conflict. A change to the same part rejects once,
 * with `conflicted` set; saving again then replaces it.
 */
export function useSafeUpdate(card: CardDetailFragment, part: (card: CardDetailFragment) => unknown) {
  const [base, setBase] = useState(card);
  const [conflicted, setConflicted] = useState(false);

  const update = (change: Omit<CardUpdateInput, 'card'>, expectedVersion: number) =>
    editCard(card.id, request(CardUpdateDocument, { input: { card: card.id, ...change, expectedVersion } }));

  const save = async (change: Omit<CardUpdateInput, 'card'>) => {
    try {
      await update(change, base.version);
    } catch (error) {
      const { card: present } = hasCode(error, 'CONFLICT')
        ? await request(CardDocument, { id: card.id })
        : { card: null };
      if (!present) throw error;
      if (JSON.stringify(part(present)) === JSON.stringify(part(base))) {
        await update(change, present.version);
        return;
      }
      await refresh(CardDocument);
      setBase(present);
      setConflicted(true);
      throw new ApiError(
        'CONFLICT',
        'Someone changed this while you were editing. Save again to replace their version with yours.',
      );
    }
  };
  return { save, conflicted };
}
