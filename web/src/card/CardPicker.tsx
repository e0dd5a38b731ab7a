import { useState } from 'react';
import { CardSearchDocument, type CardRefFragment } from '../api/generated';
import { useApi } from '../api/queries';
import { shortId } from '../text/format';
import { StatusIcon } from '../ui/marks';
import { Picker, type Choice } from '../ui/Picker';
import { useDebounced } from '../ui/useDebounced';

/** Searches every board. With nothing typed it finds nothing, or with `recent` the cards last changed. */
export function useCardSearch(onPick: (card: CardRefFragment) => void, { recent = false } = {}) {
  const [search, setSearch] = useState('');
  const typed = search.trim();
  const q = useDebounced(typed);
  const { data } = useApi(CardSearchDocument, { q: q || null }, { enabled: recent || q !== '' });
  // Results for earlier text are withheld, so that a quick Enter cannot pick one of them.
  const found = (q === typed && (recent || q) ? (data?.cards.nodes ?? []) : []).map(
    (card): Choice & { id: string } => ({
      id: card.id,
      name: card.title,
      group: 'Cards',
      icon: <StatusIcon status={card.status} named />,
      hint: <span className="card-id">{shortId(card.id)}</span>,
      matched: true,
      run: () => {
        setSearch('');
        onPick(card);
      },
    }),
  );
  const searching = q !== typed || data === undefined;
  return { search, setSearch, found, searching };
}

interface Props {
  title: string;
  except: string[];
  onPick: (card: CardRefFragment) => void;
}

export function CardPicker({ title, except, onPick }: Props) {
  const { found, setSearch, searching } = useCardSearch(onPick, { recent: true });
  const choices = found.filter(({ id }) => !except.includes(id));
  return (
    <Picker
      title={title}
      choices={choices}
      onSearch={setSearch}
      empty={searching ? 'Searching…' : 'No card matches.'}
    />
  );
}
