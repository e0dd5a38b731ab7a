package resolvers

import (
	"context"

	"agentboard/graph"
	"agentboard/graph/model"
	"agentboard/store"
)

func (r query) Run(ctx context.Context, id string) (*model.Run, error) {
	return r.store.FindRun(ctx, id)
}

func (r query) CurrentRun(ctx context.Context) (*model.Run, error) {
	return r.store.CurrentRun(ctx)
}

func (r mutation) CardClaim(ctx context.Context, in model.CardClaimInput) (*model.Claim, error) {
	claims, err := r.store.CardClaim(ctx, in, claimParts(ctx))
	if len(claims) == 0 {
		return nil, err
	}
	return claims[0], err
}

func (r mutation) CardsClaim(ctx context.Context, in model.CardsClaimInput) ([]*model.Claim, error) {
	return r.store.CardsClaim(ctx, in, claimParts(ctx))
}

func claimParts(ctx context.Context) store.ClaimParts {
	return store.ClaimParts{Brief: asksFor(ctx, "context"), Rows: asksMoreOf(ctx, "card", "id") || asksMoreOf(ctx, "run", "id")}
}

func (r mutation) LaneStop(ctx context.Context) (bool, error) {
	_, err := store.Call[bool](ctx, r.store, "board_lane_stop", struct{}{})
	return err == nil, err
}

func (r mutation) CardsHeartbeat(ctx context.Context, in model.CardsHeartbeatInput) ([]*model.CardsHeartbeatResult, error) {
	return r.store.CardsHeartbeat(ctx, in)
}

func (r mutation) CardsFinish(ctx context.Context, in model.CardsFinishInput) ([]*model.CardsFinishResult, error) {
	return r.store.CardsFinish(ctx, in, asksMoreOf(ctx, "card", "id", "status"))
}

func (r mutation) RunLogsAppend(ctx context.Context, in model.RunLogsAppendInput) ([]*model.RunLogsAppendResult, error) {
	return r.store.RunLogsAppend(ctx, in)
}

func (r mutation) CardConclude(ctx context.Context, in model.CardFinishInput) (*model.CardPayload, error) {
	return cardPayload(r.store.CardConclude(ctx, in))
}

func (r mutation) CardHeartbeat(ctx context.Context, in model.CardHeartbeatInput) (*model.HeartbeatPayload, error) {
	return r.store.CardHeartbeat(ctx, in)
}

func (r mutation) CardFinish(ctx context.Context, in model.CardFinishInput) (*model.CardPayload, error) {
	return cardPayload(r.store.CardFinish(ctx, in, asksMoreOf(ctx, "card", "id", "status")))
}

func (r mutation) CardRelease(ctx context.Context, in model.CardReleaseInput) (*model.CardPayload, error) {
	return cardPayload(r.store.CardRelease(ctx, in))
}

func (r mutation) RunLogAppend(ctx context.Context, in model.RunLogAppendInput) (*model.RunLogAppendPayload, error) {
	next, err := r.store.RunLogAppend(ctx, in)
	return &model.RunLogAppendPayload{Next: next}, err
}

func (r subscription) RunLog(ctx context.Context, run string, after *int64) (<-chan *model.Log, error) {
	stream, err := r.store.FollowLog(ctx, run, after)
	if err != nil {
		return nil, err
	}
	return channelOf(ctx, stream), nil
}

type run struct{ *root }

func (r *root) Run() graph.RunResolver { return run{r} }

func (r run) Card(ctx context.Context, run *model.Run) (*model.Card, error) {
	return store.CardOf(ctx, r.store, run, func(run *model.Run) string { return run.CardID })
}

func (r run) Agent(ctx context.Context, run *model.Run) (*model.Member, error) {
	return memberOf(ctx, r.root, run, func(run *model.Run) string { return run.AgentName })
}

func (r run) ClaimedBy(ctx context.Context, run *model.Run) (*model.Member, error) {
	return memberOf(ctx, r.root, run, func(run *model.Run) string { return run.ClaimerName })
}

func (r run) Log(ctx context.Context, run *model.Run, after *int64) (*model.Log, error) {
	return r.store.RunLog(ctx, run, after)
}
