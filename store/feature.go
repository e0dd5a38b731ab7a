package store

import (
	"context"
	"fmt"

	"agentboard/graph/model"
)

// FeatureUpdate calls board_feature_update.
func (s *Store) FeatureUpdate(ctx context.Context, in model.FeatureUpdateInput) (*model.Feature, error) {
	return callRenaming[model.Feature](ctx, s, "board_feature_update", in)
}

// A feature's key is "project/feature"; a slug has no slash.
func featureKey(f *model.Feature) string { return f.ProjectSlug + "/" + f.Slug }

const ofFeature = "r.project_slug = split_part(parent.key, '/', 1) AND r.feature_slug = split_part(parent.key, '/', 2)"

// FeatureOf returns a card's feature, if it has one.
func (s *Store) FeatureOf(ctx context.Context, c *model.Card) (*model.Feature, error) {
	key := func(c *model.Card) string { return c.ProjectSlug + "/" + c.FeatureSlug }
	return loadOne[model.Feature](ctx, s, c, "", key, selecting("key", "r",
		"unnest($1::text[]) key JOIN features r ON (r.project_slug, r.slug) = (split_part(key, '/', 1), split_part(key, '/', 2))",
	).forEveryone())
}

// FeatureCards returns a page of a feature's cards.
func (s *Store) FeatureCards(ctx context.Context, f *model.Feature, p Paging) (*model.Page[model.Card], error) {
	return loadPage[model.Card](ctx, s, f, featureKey, projectCards(ofFeature).listing(nil), p)
}

// FeatureCounts counts a feature's cards by status.
func (s *Store) FeatureCounts(ctx context.Context, f *model.Feature) ([]*model.StatusCount, error) {
	return loadMany[model.StatusCount](ctx, s, f, featureKey, projectCards(ofFeature).counts())
}

// FeatureVerifications returns a page of a feature's recorded checks, newest first.
func (s *Store) FeatureVerifications(ctx context.Context, f *model.Feature, p Paging) (*model.Page[model.Verification], error) {
	return loadPage[model.Verification](ctx, s, f, featureKey, childListing("verifications r", ofFeature, byID(true)), p)
}

// maxGraphCards is far more than anyone can take in from a drawing.
const maxGraphCards = 2000

// FeatureGraph returns the cards that count towards a feature.
func (s *Store) FeatureGraph(ctx context.Context, f *model.Feature) (*model.FeatureGraph, error) {
	cards, err := loadMany[model.Card](ctx, s, f, featureKey, selecting("key", "r", fmt.Sprintf(
		"unnest($1::text[]) key, board_feature_cards(split_part(key, '/', 1), split_part(key, '/', 2), %d) r", maxGraphCards+1)))
	return graphOf(cards), err
}

// ProjectGraph returns the cards that count towards a project. The unfinished come first, so that a long history
// does not crowd them out.
func (s *Store) ProjectGraph(ctx context.Context, p *model.Project) (*model.FeatureGraph, error) {
	cards, err := loadMany[model.Card](ctx, s, p, func(p *model.Project) string { return p.Slug }, selecting("key", "r", fmt.Sprintf(
		`unnest($1::text[]) key, LATERAL (
			SELECT * FROM cards c WHERE c.project_slug = key AND (c.status <> 'archived' OR c.completed_at IS NOT NULL)
			ORDER BY c.completed_at IS NOT NULL, c.position, c.id LIMIT %d) r`, maxGraphCards+1)))
	return graphOf(cards), err
}

func graphOf(cards []*model.Card) *model.FeatureGraph {
	return &model.FeatureGraph{Cards: cards[:min(len(cards), maxGraphCards)], More: len(cards) > maxGraphCards}
}

// GraphDependencies returns what the cards of a graph wait for.
func (s *Store) GraphDependencies(ctx context.Context, g *model.FeatureGraph) ([]*model.Dependency, error) {
	all := []*model.Dependency{}
	for _, card := range g.Cards {
		// The first card loads them for all.
		own, err := loadMany[model.Dependency](ctx, s, card, cardID,
			selecting("r.card_id", "r", "card_deps r WHERE r.card_id = ANY ($1) ORDER BY r.depends_on"))
		if err != nil {
			return nil, err
		}
		all = append(all, own...)
	}
	return all, nil
}
