package resolvers

import (
	"context"

	"agentboard/graph"
	"agentboard/graph/model"
	"agentboard/store"
)

func commentPayload(c *model.Comment, err error) (*model.CommentPayload, error) {
	return &model.CommentPayload{Comment: c}, err
}

func (r mutation) CardComment(ctx context.Context, in model.CardCommentInput) (*model.CommentPayload, error) {
	return commentPayload(store.Call[model.Comment](ctx, r.store, "board_card_comment", in))
}

type comment struct{ *root }

func (r *root) Comment() graph.CommentResolver { return comment{r} }

func (r comment) Author(ctx context.Context, c *model.Comment) (*model.Member, error) {
	return memberOf(ctx, r.root, c, func(c *model.Comment) string { return c.AuthorName })
}
