export interface Edge {
  card: string;
  dependsOn: string;
}

/**
 * Sorts the cards of an acyclic graph into layers, each card after all that it waits for. Within a
 * layer, cards follow the order of their dependencies, which keeps most lines from crossing.
 */
export function layers<Card extends { id: string }>(cards: Card[], edges: Edge[]): Card[][] {
  const known = new Set(cards.map(({ id }) => id));
  const needed = new Map<string, string[]>();
  for (const { card, dependsOn } of edges)
    if (known.has(dependsOn)) needed.set(card, [...(needed.get(card) ?? []), dependsOn]);
  const needs = (id: string) => needed.get(id) ?? [];
  const rows = new Map<string, number>();
  const pull = (card: Card) => {
    const above = needs(card.id).map((id) => rows.get(id) ?? 0);
    return above.reduce((sum, row) => sum + row, 0) / (above.length || 1);
  };

  const result: Card[][] = [];
  let left = cards;
  while (left.length > 0) {
    const free = left.filter(({ id }) => needs(id).every((need) => rows.has(need)));
    // Links read at different moments can look like a cycle. What remains then shares one layer.
    const layer = (free.length > 0 ? free : left).toSorted((a, b) => pull(a) - pull(b));
    layer.forEach(({ id }, row) => rows.set(id, row));
    result.push(layer);
    left = left.filter(({ id }) => !rows.has(id));
  }
  return result;
}

/** The ids on the longest path through a graph, first to last. */
export function longestChain(cards: { id: string }[], edges: Edge[]): string[] {
  const chain: string[] = [];
  for (const layer of layers(cards, edges).reverse()) {
    const needed = edges.filter(({ card }) => card === chain[0]).map(({ dependsOn }) => dependsOn);
    const next = layer.find(({ id }) => chain.length === 0 || needed.includes(id));
    if (next) chain.unshift(next.id);
  }
  return chain;
}
