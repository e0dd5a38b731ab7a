package store

import (
	"context"
	"strings"

	"agentboard/graph/model"
)

// CardStack returns a card's place in its stack, if it is in one.
func (s *Store) CardStack(ctx context.Context, c *model.Card) (*model.Stack, error) {
	return loadOne[model.Stack](ctx, s, c, "", cardID, selecting("r.card_id", "r", "board_card_stacks($1) r"))
}

// StackBelow returns the cards under one, the lowest first.
func (s *Store) StackBelow(ctx context.Context, k *model.Stack) ([]*model.Card, error) {
	return s.stackCards(ctx, k, "below", func(k *model.Stack) string { return strings.Join(k.BelowIDs, " ") })
}

// StackAbove returns the cards that are built on one, the lowest first.
func (s *Store) StackAbove(ctx context.Context, k *model.Stack) ([]*model.Card, error) {
	return s.stackCards(ctx, k, "above", func(k *model.Stack) string { return strings.Join(k.AboveIDs, " ") })
}

func (s *Store) stackCards(ctx context.Context, k *model.Stack, name string, ids func(*model.Stack) string) ([]*model.Card, error) {
	found, err := loadKeyed[model.Stack, string, model.Card](ctx, s, k, ids, name, selecting("key", "r", `unnest($1::text[]) key,
		unnest(string_to_array(key, ' ')) WITH ORDINALITY listed (id, place) JOIN cards r ON r.id = listed.id ORDER BY listed.place`))
	return rowsOf(found), err
}

// ChangeOutdated reports whether a change waits to be restacked.
func (s *Store) ChangeOutdated(ctx context.Context, c *model.Change) (bool, error) {
	return loadValue[bool](ctx, s, c, changeCardID, selecting("r", "true", "board_outdated_changes($1) r"))
}

// ChangeConflict calls board_change_conflict.
func (s *Store) ChangeConflict(ctx context.Context, in model.ChangeConflictInput) (*model.Card, error) {
	return callCleaned[model.Card](ctx, s, "board_change_conflict", in)
}
