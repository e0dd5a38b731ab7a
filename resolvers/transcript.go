package resolvers

import (
	"context"

	"agentboard/graph/model"
	"agentboard/store"
)

func (r run) Transcript(ctx context.Context, run *model.Run, first *int, after *string, newestFirst *bool) (*model.StepConnection, error) {
	page, err := r.store.RunTranscript(ctx, run, store.Paging{First: first, After: after}, newestFirst)
	return (*model.StepConnection)(page), err
}

func (r subscription) RunTranscript(ctx context.Context, run string, after *int) (<-chan *model.TranscriptUpdate, error) {
	stream, err := r.store.FollowTranscript(ctx, run, after)
	if err != nil {
		return nil, err
	}
	return channelOf(ctx, stream), nil
}
