import { Plus, X } from 'lucide-react';
import { CardLinkDocument, CardUnlinkDocument, type CardDetailFragment, type CardLinkInput } from '../api/generated';
import { request } from '../api/request';
import { plural } from '../text/format';
import { openDialog } from '../ui/Dialog';
import { attempt } from '../ui/toast';
import { CardLine } from './CardLink';
import { CardPicker } from './CardPicker';
import { editCard } from './edits';
import { Graph } from './Graph';
import { nameCards } from './names';

/** Beyond this many links a drawing is taller than it is useful, and the lists say it all. */
const drawnLinks = 12;

const change = (verb: typeof CardLinkDocument, input: CardLinkInput) =>
  attempt(
    editCard(input.card, request(verb, { input }), { said: (cards) => `Changed what ${nameCards(cards)} waits for.` }),
  );

export function Dependencies({ card }: { card: CardDetailFragment }) {
  const { id, dependsOn, dependents, verbs, hiddenDependencyCount } = card;
  const linked = [...dependsOn.nodes, ...dependents.nodes];
  const sides = [
    {
      name: 'Waits for',
      add: 'Add a card that it waits for',
      cards: dependsOn,
      link: (other: string) => ({ card: id, dependsOn: other }),
    },
    {
      name: 'Holds up',
      add: 'Add a card that waits for it',
      cards: dependents,
      link: (other: string) => ({ card: other, dependsOn: id }),
    },
  ];
  const edges = sides.flatMap(({ cards, link }) => cards.nodes.map((other) => link(other.id)));
  return (
    <section aria-label="Dependencies">
      {sides.map(({ name, add, cards, link }) => {
        // The powers over another card are not known here, so the server decides about its links.
        const may = (verb: string) => cards === dependents || verbs.includes(verb);
        const pick = () =>
          openDialog(
            <CardPicker
              title={add}
              except={[id, ...linked.map((other) => other.id)]}
              onPick={(other) => change(CardLinkDocument, link(other.id))}
            />,
          );
        return (
          <div key={name}>
            <div className="section-head">
              <h3>{name}</h3>
              {may('link') && (
                <button className="icon-button" aria-label={add} onClick={pick}>
                  <Plus />
                </button>
              )}
            </div>
            <ul aria-label={name}>
              {cards.nodes.map((other) => (
                <li key={other.id} className="row" data-steady>
                  <CardLine card={other} />
                  {may('unlink') && (
                    <button
                      className="icon-button"
                      aria-label={`Unlink ${other.title}`}
                      onClick={() => change(CardUnlinkDocument, link(other.id))}
                    >
                      <X />
                    </button>
                  )}
                </li>
              ))}
              {cards.pageInfo.hasNextPage && <li className="muted">Only the first {cards.nodes.length} are shown.</li>}
              {cards === dependsOn && hiddenDependencyCount > 0 && (
                <li className="muted">{plural(hiddenDependencyCount, 'card')} that you cannot see</li>
              )}
            </ul>
          </div>
        );
      })}
      {edges.length > 0 && edges.length <= drawnLinks && (
        <Graph cards={[card, ...linked]} edges={edges} marked={[id]} />
      )}
    </section>
  );
}
