package store

import (
	"context"

	"agentboard/graph/model"
)

// BoardLabels returns a board's registry.
func (s *Store) BoardLabels(ctx context.Context, b *model.Board) ([]*model.Label, error) {
	return loadMany[model.Label](ctx, s, b, boardSlug,
		selecting("r.board_slug", "r", "board_labels r WHERE r.board_slug = ANY ($1) ORDER BY lower(r.name)"))
}

// CardLabels returns a card's labels.
func (s *Store) CardLabels(ctx context.Context, c *model.Card) ([]*model.Label, error) {
	return loadMany[model.Label](ctx, s, c, cardID, selecting("l.card_id", "r", `card_labels l
		JOIN board_labels r ON r.board_slug = l.board_slug AND r.name = l.label WHERE l.card_id = ANY ($1) ORDER BY lower(r.name)`))
}

// labeled narrows a set to the cards that have any of some labels, in the two ways in which search does for a word.
func (s *Store) labeled(ctx context.Context, c cardSet, labels ...string) (cardSet, error) {
	common, err := queryValue[bool](ctx, s, asNested, `SELECT to_json(bool_or(board_label_is_common(l))) FROM unnest($1::text[]) l`, labels)
	names := c.args.add(labels) + "::text[]"
	if common {
		c.where = append(c.where,
			"(SELECT bool_or(l.label = ANY ((SELECT board_label_names("+names+"))::text[])) FROM card_labels l WHERE l.card_id = r.id)")
	} else {
		c.where = append(c.where, "r.id = ANY (ARRAY(SELECT board_labeled(l) FROM unnest("+names+") l))")
		c.few = true
	}
	return c, err
}
