package resolvers

import (
	"context"

	"agentboard/graph"
	"agentboard/graph/model"
	"agentboard/store"
)

func (r query) Attachment(ctx context.Context, id string) (*model.Attachment, error) {
	return r.store.Attachment(ctx, id)
}

func (r mutation) AttachmentDelete(ctx context.Context, in model.AttachmentDeleteInput) (*model.AttachmentPayload, error) {
	deleted, err := store.Call[model.Attachment](ctx, r.store, "board_attachment_delete", in)
	return &model.AttachmentPayload{Attachment: deleted}, err
}

func (r card) Attachments(ctx context.Context, c *model.Card) ([]*model.Attachment, error) {
	return r.store.CardAttachments(ctx, c)
}

func (r comment) Attachments(ctx context.Context, c *model.Comment) ([]*model.Attachment, error) {
	return r.store.CommentAttachments(ctx, c)
}

func (r change) OldImages(ctx context.Context, c *model.Change) ([]*model.Attachment, error) {
	return r.store.ChangeImages(ctx, c, "old")
}

func (r change) NewImages(ctx context.Context, c *model.Change) ([]*model.Attachment, error) {
	return r.store.ChangeImages(ctx, c, "new")
}

type attachment struct{ *root }

func (r *root) Attachment() graph.AttachmentResolver { return attachment{r} }

func (r attachment) UploadedBy(ctx context.Context, a *model.Attachment) (*model.Member, error) {
	return memberOf(ctx, r.root, a, func(a *model.Attachment) string { return a.UploaderName })
}
