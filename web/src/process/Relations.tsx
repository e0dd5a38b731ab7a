import { Plus, X } from 'lucide-react';
import {
  CardRelateDocument,
  CardUnrelateDocument,
  type CardDetailFragment,
  type RelatedPageFragment,
  type RelationKind,
} from '../api/generated';
import { request } from '../api/request';
import { CardLine } from '../card/CardLink';
import { CardPicker } from '../card/CardPicker';
import { editCard } from '../card/edits';
import { openDialog } from '../ui/Dialog';
import { Picker } from '../ui/Picker';
import { attempt } from '../ui/toast';
import { ChildrenDone } from './tags';

function groupsOf(card: CardDetailFragment): { kind: RelationKind; name: string; cards: RelatedPageFragment }[] {
  const parent = { nodes: card.parent ? [card.parent] : [], pageInfo: { hasNextPage: false } };
  return [
    { kind: 'PARENT', name: 'Parent', cards: parent },
    { kind: 'CHILD', name: 'Children', cards: card.children },
    { kind: 'RELATES', name: 'Relates to', cards: card.relates },
    { kind: 'DUPLICATES', name: 'Duplicate of', cards: card.duplicates },
    { kind: 'DUPLICATED_BY', name: 'Duplicated by', cards: card.duplicatedBy },
  ];
}

export const relatedCards = (card: CardDetailFragment) => groupsOf(card).flatMap(({ cards }) => cards.nodes);

export function Relations({ card }: { card: CardDetailFragment }) {
  const groups = groupsOf(card);
  // A goal lists its cards by itself, in their order.
  const isGoal = card.kind === 'GOAL';
  const may = card.verbs.includes('link');
  const change = (verb: typeof CardRelateDocument, kind: RelationKind, other: string) =>
    attempt(editCard(card.id, request(verb, { input: { card: card.id, kind, other } })));
  const pick = () => {
    const choices = groups.map(({ kind, name, cards }) => ({
      name,
      run: () =>
        openDialog(
          <CardPicker
            title={name}
            except={[card.id, ...cards.nodes.map(({ id }) => id)]}
            onPick={({ id }) => change(CardRelateDocument, kind, id)}
          />,
        ),
    }));
    openDialog(<Picker title="Add a relation" choices={choices} />);
  };
  return (
    <section aria-label="Relations">
      <div className="section-head">
        <h3 className="row">Relations {card.progress && !isGoal && <ChildrenDone {...card.progress} />}</h3>
        {may && (
          <button className="icon-button" aria-label="Add a relation" onClick={pick}>
            <Plus />
          </button>
        )}
      </div>
      {groups.map(
        ({ kind, name, cards }) =>
          cards.nodes.length > 0 &&
          !(isGoal && kind === 'CHILD') && (
            <div key={kind} className="relation">
              <span className="muted">{name}</span>
              <ul aria-label={name}>
                {cards.nodes.map((other) => (
                  <li key={other.id} className="row" data-steady>
                    <CardLine card={other} />
                    {may && (
                      <button
                        className="icon-button"
                        aria-label={`Unrelate ${other.title}`}
                        onClick={() => change(CardUnrelateDocument, kind, other.id)}
                      >
                        <X />
                      </button>
                    )}
                  </li>
                ))}
                {cards.pageInfo.hasNextPage && (
                  <li className="muted">Only the first {cards.nodes.length} are shown.</li>
                )}
              </ul>
            </div>
          ),
      )}
    </section>
  );
}
