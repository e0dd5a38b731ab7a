package store

import (
	"context"
	"io"

	"agentboard/graph/model"
	"agentboard/store/fault"
	"agentboard/store/pgtext"
)

// Attachment returns one attachment.
func (s *Store) Attachment(ctx context.Context, id string) (*model.Attachment, error) {
	return queryOne[model.Attachment](ctx, s, asNested, `SELECT to_json(a) FROM board_attachment($1) a`, id)
}

// CardAttachments returns a card's files, oldest first.
func (s *Store) CardAttachments(ctx context.Context, c *model.Card) ([]*model.Attachment, error) {
	return loadMany[model.Attachment](ctx, s, c, cardID,
		selecting("r.card_id", "r", "card_attachments r WHERE r.card_id = ANY ($1) AND r.change_side IS NULL ORDER BY r.id"))
}

// CommentAttachments returns the files that came with a comment.
func (s *Store) CommentAttachments(ctx context.Context, c *model.Comment) ([]*model.Attachment, error) {
	return loadMany[model.Attachment](ctx, s, c, func(c *model.Comment) int64 { return c.ID },
		selecting("r.comment_id", "r", "card_attachments r WHERE r.comment_id = ANY ($1) ORDER BY r.id"))
}

// ChangeImages returns a change's images on one side of its diff, "old" or "new".
func (s *Store) ChangeImages(ctx context.Context, c *model.Change, side string) ([]*model.Attachment, error) {
	images := selecting("r.card_id", "r", "card_attachments r WHERE r.card_id = ANY ($1) AND r.change_side = $2 ORDER BY r.id")
	images.args = params{side}
	return loadMany[model.Attachment](ctx, s, c, changeCardID, images)
}

// File is a file that a caller has sent.
type File struct {
	Name           string
	Content        []byte
	IdempotencyKey *string
}

// AttachmentCreate calls board_attachment_create.
func (s *Store) AttachmentCreate(ctx context.Context, card string, file File) (*model.Attachment, error) {
	return writeFile[model.Attachment](ctx, s, "board_attachment_create", card, file)
}

// UploadCreate calls board_upload_create.
func (s *Store) UploadCreate(ctx context.Context, id string, file File) (*string, error) {
	return writeFile[string](ctx, s, "board_upload_create", id, file)
}

func writeFile[T any](ctx context.Context, s *Store, function, id string, file File) (*T, error) {
	if words := id + file.Name + orZero(file.IdempotencyKey); pgtext.Clean(words) != words {
		return nil, fault.New(fault.Invalid, "the id, name and key must be valid UTF-8, with no NUL character")
	}
	return queryOne[T](ctx, s, asWriter, `SELECT to_json(`+function+`($1, $2, $3, $4))`, id, file.Name, file.Content, file.IdempotencyKey)
}

// AttachmentCopy writes a file's content a piece at a time, and holds no connection while w is slow.
func (s *Store) AttachmentCopy(ctx context.Context, w io.Writer, a *model.Attachment) error {
	for start := int64(0); start < a.Size; {
		piece, err := queryValue[[]byte](ctx, s, asNested,
			`SELECT to_json(encode(p.bytes, 'base64')) FROM card_attachment_pieces p WHERE p.attachment_id = $1 AND p.start = $2`, a.ID, start)
		if err != nil {
			return err
		}
		if _, err := w.Write(piece); err != nil {
			return err
		}
		start += int64(len(piece))
	}
	return nil
}
