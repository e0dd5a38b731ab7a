package store

import (
	"context"

	"agentboard/graph/model"
	"agentboard/store/pgtext"
)

// AttentionBlocking reports whether a question blocks its card now.
func (s *Store) AttentionBlocking(ctx context.Context, a *model.Attention) (bool, error) {
	return loadValue[bool](ctx, s, a, func(a *model.Attention) int64 { return a.ID },
		selecting("r", "true", "board_attention_blocking($1) r"))
}

// CardOpenAttention returns a card's open calls, oldest first.
func (s *Store) CardOpenAttention(ctx context.Context, c *model.Card) ([]*model.Attention, error) {
	return loadMany[model.Attention](ctx, s, c, cardID,
		selecting("r.card_id", "r", "card_attention r WHERE r.card_id = ANY ($1) AND r.cleared_at IS NULL ORDER BY r.id"))
}

// CardAttention returns a page of a card's calls, open or not.
func (s *Store) CardAttention(ctx context.Context, c *model.Card, p Paging, newestFirst *bool) (*model.Page[model.Attention], error) {
	return loadPage[model.Attention](ctx, s, c, cardID, history("card_attention", newestFirst), p)
}

var inboxOrder = order{name: "inbox", keys: []orderKey{
	{"r.rank", "int"}, {"r.group_since", "timestamptz"}, {"coalesce(r.goal, '')", "text"}, {"r.place", "int"}, {"r.id", "text"},
}}

// Inbox returns a page of what needs the caller now.
func (s *Store) Inbox(ctx context.Context, board *string, p Paging) (*model.Page[model.InboxItem], error) {
	return queryPage[model.InboxItem](ctx, s, listing{from: "board_inbox_by_goal($1) r", where: "true", order: inboxOrder, args: params{board}}, p)
}

// InboxCount counts what needs the caller now.
func (s *Store) InboxCount(ctx context.Context, board *string) (int, error) {
	return queryValue[int](ctx, s, asNested, `SELECT to_json(count(*)) FROM board_inbox($1)`, board)
}

// InboxOutcomes says who dealt with items that have left the inbox.
func (s *Store) InboxOutcomes(ctx context.Context, items []string) ([]*model.InboxOutcome, error) {
	for i, item := range items {
		items[i] = pgtext.Clean(item)
	}
	return query[model.InboxOutcome](ctx, s, asNested, `SELECT to_json(r) FROM board_inbox_outcomes($1) r`, items)
}

// InboxAttention returns the call behind an item, if there is one.
func (s *Store) InboxAttention(ctx context.Context, item *model.InboxItem) (*model.Attention, error) {
	return loadOne[model.Attention](ctx, s, item, "", func(item *model.InboxItem) int64 { return item.AttentionID },
		selecting("r.id", "r", "card_attention r WHERE r.id = ANY ($1)"))
}

// InboxActions returns what the caller can do about an item.
func (s *Store) InboxActions(ctx context.Context, item *model.InboxItem) ([]*model.InboxChoice, error) {
	return loadMany[model.InboxChoice](ctx, s, item, func(item *model.InboxItem) string { return item.ID },
		selecting("r.item", "r", "board_inbox_actions($1) r"))
}
