package store

import (
	"context"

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
