import { X } from 'lucide-react';
import type { CardRefFragment } from '../api/generated';
import { Input } from '../ui/fields';
import { StatusIcon } from '../ui/marks';
import { useCardSearch } from './CardPicker';

interface Props {
  cards: CardRefFragment[];
  onChange: (cards: CardRefFragment[]) => void;
}

/** Chooses the cards that a new card waits for. */
export function DependencyField({ cards, onChange }: Props) {
  const { search, setSearch, found } = useCardSearch((card) => onChange([...cards, card]));
  const offered = found.filter(({ id }) => !cards.some((card) => card.id === id)).slice(0, 5);
  return (
    <div className="field">
      <Input
        label="Waits for"
        placeholder="Search cards"
        value={search}
        onChange={(event) => setSearch(event.target.value)}
        onKeyDown={(event) => {
          if (event.key === 'Escape') {
            event.preventDefault();
            setSearch('');
          }
          if (event.key !== 'Enter' || event.metaKey || event.ctrlKey) return;
          event.preventDefault();
          offered[0]?.run();
        }}
      />
      {offered.map(({ id, icon, name, hint, run }) => (
        <button key={id} type="button" className="card-line" onClick={run}>
          {icon}
          <span className="clip">{name}</span>
          {hint}
        </button>
      ))}
      {cards.map((card) => (
        <div key={card.id} className="row chosen-card">
          <StatusIcon status={card.status} named />
          <span className="clip grow">{card.title}</span>
          <button
            type="button"
            className="icon-button"
            aria-label={`Remove ${card.title}`}
            onClick={() => onChange(cards.filter((other) => other !== card))}
          >
            <X />
          </button>
        </div>
      ))}
    </div>
  );
}
