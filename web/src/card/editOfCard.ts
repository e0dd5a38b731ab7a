import { CardDocument, CardUpdateDocument, type CardDetailFragment, type CardUpdateInput } from '../api/generated';
import { request } from '../api/request';
import { editOf } from '../ui/editOf';
import type { Start, Values } from '../ui/values';
import { editCard } from './edits';

/** The props of a form that edits some of a card's fields. */
export function editOfCard(
  card: CardDetailFragment,
  fields: (card: CardDetailFragment) => Start,
  changeOf: (values: Values) => Omit<CardUpdateInput, 'card'>,
) {
  const { id } = card;
  const edit = editOf({
    shown: card,
    fields,
    read: async () => (await request(CardDocument, { id })).card,
    save: (values, { version }) =>
      editCard(id, request(CardUpdateDocument, { input: { ...changeOf(values), card: id, expectedVersion: version } })),
  });
  return { ...edit, subject: id };
}
