package store

import (
	"context"
	"time"

	"agentboard/graph/model"
)

// transferTimeout bounds the one statement that imports or exports a whole database.
const transferTimeout = time.Hour

// ImportAppend calls board_import_append.
func (s *Store) ImportAppend(ctx context.Context, in model.ImportAppendInput) (bool, error) {
	stored, err := Call[bool](ctx, s, "board_import_append", in)
	return err == nil && *stored, err
}

// ImportCommit calls board_import_commit.
func (s *Store) ImportCommit(ctx context.Context, in model.ImportCommitInput) (*model.ImportReport, error) {
	return Call[model.ImportReport](withTimeLimit(ctx, transferTimeout), s, "board_import_commit", in)
}

// ExportCreate calls board_export_create.
func (s *Store) ExportCreate(ctx context.Context, in model.ExportCreateInput) (*model.Export, error) {
	return Call[model.Export](withTimeLimit(ctx, transferTimeout), s, "board_export_create", in)
}

// ExportPart returns one part of an export.
func (s *Store) ExportPart(ctx context.Context, transfer string, part int) (string, error) {
	return queryValue[string](ctx, s, asReader, `SELECT to_json(board_export_part($1, $2))`, transfer, part)
}

// TransferDiscard calls board_transfer_discard.
func (s *Store) TransferDiscard(ctx context.Context, in model.TransferDiscardInput) (bool, error) {
	found, err := Call[bool](ctx, s, "board_transfer_discard", in)
	return err == nil && *found, err
}

// CardOriginal returns what a card was where it came from, or nil if it was made here.
func (s *Store) CardOriginal(ctx context.Context, c *model.Card) (*model.CardOriginal, error) {
	return loadOne[model.CardOriginal](ctx, s, c, "", cardID, selecting("r.card_id", "r", "card_originals r WHERE r.card_id = ANY ($1)"))
}
