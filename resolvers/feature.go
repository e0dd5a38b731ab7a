package resolvers

import (
	"context"

	"agentboard/graph"
	"agentboard/graph/model"
	"agentboard/store"
)

func featurePayload(f *model.Feature, err error) (*model.FeaturePayload, error) {
	return &model.FeaturePayload{Feature: f}, err
}

func (r mutation) FeatureCreate(ctx context.Context, in model.FeatureCreateInput) (*model.FeaturePayload, error) {
	return featurePayload(store.Call[model.Feature](ctx, r.store, "board_feature_create", in))
}

func (r mutation) FeatureUpdate(ctx context.Context, in model.FeatureUpdateInput) (*model.FeaturePayload, error) {
	return featurePayload(r.store.FeatureUpdate(ctx, in))
}

func (r mutation) FeatureDelete(ctx context.Context, in model.FeatureDeleteInput) (*model.FeaturePayload, error) {
	return featurePayload(store.Call[model.Feature](ctx, r.store, "board_feature_delete", in))
}

func (r mutation) FeatureVerify(ctx context.Context, in model.FeatureVerifyInput) (*model.FeaturePayload, error) {
	return featurePayload(store.Call[model.Feature](ctx, r.store, "board_feature_verify", in))
}

type feature struct{ *root }

func (r *root) Feature() graph.FeatureResolver { return feature{r} }

func (r feature) Cards(ctx context.Context, f *model.Feature, first *int, after *string) (*model.CardConnection, error) {
	page, err := r.store.FeatureCards(ctx, f, store.Paging{First: first, After: after})
	return (*model.CardConnection)(page), err
}

func (r feature) Counts(ctx context.Context, f *model.Feature) ([]*model.StatusCount, error) {
	return r.store.FeatureCounts(ctx, f)
}

func (r feature) Verifications(
	ctx context.Context, f *model.Feature, first *int, after *string,
) (*model.VerificationConnection, error) {
	page, err := r.store.FeatureVerifications(ctx, f, store.Paging{First: first, After: after})
	return (*model.VerificationConnection)(page), err
}

func (r feature) Progress(ctx context.Context, f *model.Feature) (*model.Progress, error) {
	return r.store.FeatureProgress(ctx, f)
}

func (r feature) Graph(ctx context.Context, f *model.Feature) (*model.FeatureGraph, error) {
	return r.store.FeatureGraph(ctx, f)
}

type featureGraph struct{ *root }

func (r *root) FeatureGraph() graph.FeatureGraphResolver { return featureGraph{r} }

func (r featureGraph) Dependencies(ctx context.Context, g *model.FeatureGraph) ([]*model.Dependency, error) {
	return r.store.GraphDependencies(ctx, g)
}

type verification struct{ *root }

func (r *root) Verification() graph.VerificationResolver { return verification{r} }

func (r verification) VerifiedBy(ctx context.Context, v *model.Verification) (*model.Member, error) {
	return memberOf(ctx, r.root, v, func(v *model.Verification) string { return v.VerifierName })
}
