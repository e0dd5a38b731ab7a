import { Check } from 'lucide-react';
import {
  CardFlowSetDocument,
  CardLabelDocument,
  CardPlaceDocument,
  CardUnplaceDocument,
  type CardDetailFragment,
} from '../api/generated';
import { request } from '../api/request';
import { editCard } from '../card/edits';
import { ChoiceProperty, Property } from '../card/Property';
import { useWorkspace } from '../shell/workspace';
import { openDialog } from '../ui/Dialog';
import { Picker } from '../ui/Picker';
import { attempt } from '../ui/toast';
import { LabelDot, LabelTags } from './tags';

export function pickPlacement({ id, board, placements }: CardDetailFragment, boards: { slug: string; name: string }[]) {
  const others = boards.filter(({ slug }) => slug !== board.slug);
  const choices = others.map(({ slug, name }) => {
    const has = placements.some((placement) => placement.slug === slug);
    const input = { card: id, board: slug };
    const run = () => attempt(editCard(id, request(has ? CardUnplaceDocument : CardPlaceDocument, { input })));
    return { id: slug, name, hint: has && <Chosen />, run };
  });
  openDialog(<Picker title="Show on another board, or stop" choices={choices} />);
}

/** A card's labels, flow and placements. Each shows only once it is in use. */
export function ProcessProperties({ card }: { card: CardDetailFragment }) {
  const { boards } = useWorkspace();
  const { id, board, labels, placements } = card;
  const locked = !card.verbs.includes('link');
  const registry = boards.find(({ slug }) => slug === board.slug)?.labels ?? [];

  const pickLabel = () => {
    const choices = registry.map(({ name, color }) => {
      const has = labels.some((label) => label.name === name);
      const input = { card: id, [has ? 'remove' : 'add']: [name] };
      const run = () => attempt(editCard(id, request(CardLabelDocument, { input })));
      return { name, icon: <LabelDot color={color} />, hint: has && <Chosen />, run };
    });
    openDialog(<Picker title="Add or remove a label" choices={choices} />);
  };
  const setFlow = (flow: string) =>
    attempt(editCard(id, request(CardFlowSetDocument, { input: { card: id, flow: flow || null } })));

  const labelNames = labels.map(({ name }) => name).join(', ');
  const boardNames = placements.map(({ name }) => name).join(', ');
  return (
    <>
      <Property name="Labels">
        {registry.length > 0 && (
          <button
            className="button quiet label-list"
            aria-label={`Labels: ${labelNames || 'none'}`}
            disabled={locked}
            onClick={pickLabel}
          >
            {labels.length > 0 ? <LabelTags labels={labels} /> : 'None'}
          </button>
        )}
      </Property>
      {board.flows.length > 1 && (
        <ChoiceProperty
          name="Flow"
          value={card.flow ?? ''}
          disabled={!card.verbs.includes('update')}
          onChange={setFlow}
        >
          <option value="">The board’s ({board.flow})</option>
          {board.flows.map(({ name }) => (
            <option key={name}>{name}</option>
          ))}
        </ChoiceProperty>
      )}
      <Property name="Also on">
        {placements.length > 0 && (
          <button
            className="button quiet"
            aria-label={`Also on: ${boardNames}`}
            disabled={locked}
            onClick={() => pickPlacement(card, boards)}
          >
            <span className="clip">{boardNames}</span>
          </button>
        )}
      </Property>
      <Property name="Client data">
        {card.ext !== null && (
          <code className="clip" title={JSON.stringify(card.ext, null, 2)}>
            {JSON.stringify(card.ext)}
          </code>
        )}
      </Property>
    </>
  );
}

const Chosen = () => <Check role="img" aria-label="chosen" />;
