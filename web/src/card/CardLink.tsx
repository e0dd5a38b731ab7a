import type { ComponentProps } from 'react';
import { Link, useSearch } from 'wouter';
import type { CardRefFragment } from '../api/generated';
import { shortId } from '../text/format';
import { StatusIcon } from '../ui/marks';

/** A card's URL. It keeps the query, so that the page behind the panel stays as it is. */
export function cardPath(id: string, search: string): string {
  const query = new URLSearchParams(search).toString();
  return query ? `/cards/${id}?${query}` : `/cards/${id}`;
}

export function CardLink({ id, ...props }: { id: string } & Omit<ComponentProps<'a'>, 'href' | 'ref'>) {
  return <Link href={cardPath(id, useSearch())} {...props} />;
}

/** A link that shows a card in one line. */
export function CardLine({ card }: { card: CardRefFragment }) {
  return (
    <CardLink id={card.id} className="card-line">
      <StatusIcon status={card.status} named />
      <span className="clip">{card.title}</span>
      <span className="card-id">{shortId(card.id)}</span>
    </CardLink>
  );
}
