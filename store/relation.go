package store

import (
	"context"

	"agentboard/graph/model"
)

// CardParent returns a card's parent, if the caller sees one.
func (s *Store) CardParent(ctx context.Context, c *model.Card) (*model.Card, error) {
	return loadOne[model.Card](ctx, s, c, "", cardID, selecting("k.card_id", "r",
		"card_relations k JOIN cards r ON r.id = k.other_id WHERE k.card_id = ANY ($1) AND k.kind = 'parent'"))
}

// CardProgress counts a card's children, if it has any that count.
func (s *Store) CardProgress(ctx context.Context, c *model.Card) (*model.Progress, error) {
	return loadOne[model.Progress](ctx, s, c, "", cardID,
		selecting("k.other_id", "json_build_object('done', count(r.completed_at), 'total', count(*))",
			`card_relations k JOIN cards r ON r.id = k.card_id
			WHERE k.other_id = ANY ($1) AND k.kind = 'parent' AND (r.status <> 'archived' OR r.completed_at IS NOT NULL)
			GROUP BY k.other_id`))
}

const (
	relatedTo   = "SELECT k.other_id FROM card_relations k WHERE k.card_id = parent.key AND k.kind = "
	relatedFrom = "SELECT k.card_id FROM card_relations k WHERE k.other_id = parent.key AND k.kind = "
)

var relatedIDs = map[model.RelationKind]string{
	"parent":        relatedTo + "'parent'",
	"child":         relatedFrom + "'parent'",
	"relates":       relatedTo + "'relates' UNION ALL " + relatedFrom + "'relates'",
	"duplicates":    relatedTo + "'duplicates'",
	"duplicated-by": relatedFrom + "'duplicates'",
}

// CardRelated returns a page of the cards that stand in one relation to a card.
func (s *Store) CardRelated(ctx context.Context, c *model.Card, kind model.RelationKind, p Paging) (*model.Page[model.Card], error) {
	return loadPage[model.Card](ctx, s, c, cardID, childListing("cards r", "r.id = ANY (ARRAY("+relatedIDs[kind]+"))", dispatchOrder), p)
}

// CardPlacements returns the other boards on which a card shows.
func (s *Store) CardPlacements(ctx context.Context, c *model.Card) ([]*model.Board, error) {
	return loadMany[model.Board](ctx, s, c, cardID, selecting("p.card_id", "r",
		"card_placements p JOIN boards r ON r.slug = p.board_slug WHERE p.card_id = ANY ($1) ORDER BY r.slug"))
}
