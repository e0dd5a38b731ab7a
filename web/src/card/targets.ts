import type { TileFragment } from '../api/generated';
import { Signal } from '../api/signal';

/** Each card as the board or its panel last drew it. Commands act on these, and a panel opens on one. */
export const shownCards = new Map<string, TileFragment>();

/** The ids of the cards that are ticked on the board. */
export const selection = new Signal<ReadonlySet<string>>(new Set());

export function toggleSelected(id: string): void {
  const next = new Set(selection.get());
  if (!next.delete(id)) next.add(id);
  selection.set(next);
}

export const clearSelection = () => selection.set(new Set());

/** For the grid, each time that it draws. A card that it has not drawn leaves the selection. */
export function noteDrawn(cards: TileFragment[]): void {
  for (const card of cards) shownCards.set(card.id, card);
  const selected = cards.filter(({ id }) => selection.get().has(id));
  if (selected.length < selection.get().size) selection.set(new Set(selected.map(({ id }) => id)));
}

export const focusedCard = () => document.activeElement?.closest<HTMLElement>('[data-card]')?.dataset.card;

export const tileOf = (id: string) => document.querySelector<HTMLElement>(`[data-card="${CSS.escape(id)}"] a`);

/** The cards that a command acts on: the selection, else the focused card, else the one whose panel is open. */
export function targetCards(): TileFragment[] {
  const id = focusedCard() ?? document.querySelector<HTMLElement>('[data-open-card]')?.dataset.openCard ?? '';
  return (selection.get().size > 0 ? [...selection.get()] : [id]).flatMap((each) => shownCards.get(each) ?? []);
}
