import { X } from 'lucide-react';
import type { KeyboardEvent } from 'react';
import { CardRefsDocument } from '../api/generated';
import { useApi } from '../api/queries';
import { Field, useList } from '../ui/fields';
import { StatusIcon } from '../ui/marks';
import { useCardSearch } from './CardPicker';

/** Chooses the cards that a new card waits for. */
export function DependencyField({ name: field }: { name: string }) {
  const [ids, setIds] = useList(field);
  const { data } = useApi(CardRefsDocument, { ids }, { enabled: ids.length > 0, keepPrevious: true });
  const cards = ids.map((id) => data?.cardsById.find((card) => card.id === id) ?? { id, title: id, status: null });
  const { search, setSearch, found } = useCardSearch((card) => setIds([...ids, card.id]));
  const offered = found.filter(({ id }) => !ids.includes(id)).slice(0, 5);
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key === 'Escape' && search) {
      event.preventDefault();
      setSearch('');
    }
    if (event.key !== 'Enter' || event.metaKey || event.ctrlKey) return;
    event.preventDefault();
    offered[0]?.run();
  };
  return (
    <div className="field">
      <Field
        label="Waits for"
        control={(own) => (
          <input
            {...own}
            type="search"
            name={field}
            autoComplete="off"
            placeholder="Search cards"
            value={search}
            onChange={(event) => setSearch(event.target.value)}
            onKeyDown={onKeyDown}
          />
        )}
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
          {card.status && <StatusIcon status={card.status} named />}
          <span className="clip grow">{card.title}</span>
          <button
            type="button"
            className="icon-button"
            aria-label={`Remove ${card.title}`}
            onClick={() => setIds(ids.filter((id) => id !== card.id))}
          >
            <X />
          </button>
        </div>
      ))}
    </div>
  );
}
