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
		selecting("r.card_id", "r", "card_attachments r WHERE r.card_id = ANY ($1) ORDER BY r.id"))
}

// Upload is a file to put on a card.
type Upload struct {
	Card, Name     string
	Content        []byte
	IdempotencyKey *string
}

// AttachmentCreate calls board_attachment_create.
func (s *Store) AttachmentCreate(ctx context.Context, in Upload) (*model.Attachment, error) {
	if words := in.Card + in.Name + orZero(in.IdempotencyKey); pgtext.Clean(words) != words {
		return nil, fault.New(fault.Invalid, "the card, name and key must be valid UTF-8, with no NUL character")
	}
	return queryOne[model.Attachment](ctx, s, asWriter, `SELECT to_json(a) FROM board_attachment_create($1, $2, $3, $4) a`,
		in.Card, in.Name, in.Content, in.IdempotencyKey)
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
