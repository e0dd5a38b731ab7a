package store

import (
	"context"

	"agentboard/graph/model"
)

func cardID(c *model.Card) string { return c.ID }

// CardOf returns the card that a parent refers to, or nil if it is hidden or gone.
func CardOf[P any](ctx context.Context, s *Store, parent *P, id func(*P) string) (*model.Card, error) {
	return loadOne[model.Card](ctx, s, parent, "card", id, selecting("r.id", "r", "cards r WHERE r.id = ANY ($1)"))
}

// CardWaits returns why a card is not running.
func (s *Store) CardWaits(ctx context.Context, c *model.Card) ([]*model.Wait, error) {
	return loadMany[model.Wait](ctx, s, c, cardID, selecting("r.card_id", "r", "board_card_waits($1) r"))
}

// WaitCard returns the card that another waits for, if it waits for one.
func (s *Store) WaitCard(ctx context.Context, w *model.Wait) (*model.Card, error) {
	return CardOf(ctx, s, w, func(w *model.Wait) string { return orZero(w.CardID) })
}

// CardMoves returns the moves that are open to the caller.
func (s *Store) CardMoves(ctx context.Context, c *model.Card) ([]*model.Move, error) {
	return loadMany[model.Move](ctx, s, c, cardID, selecting("r.card_id", "r", "board_card_moves($1) r"))
}

// CardVerbs returns the other verbs that are open to the caller.
func (s *Store) CardVerbs(ctx context.Context, c *model.Card) ([]string, error) {
	return loadValue[[]string](ctx, s, c, cardID,
		selecting("r.card_id", "array_agg(r.verb ORDER BY r.verb)", "board_card_verbs($1) r GROUP BY r.card_id"))
}

// CardLastWrite names the caller's write that an undo would take back.
func (s *Store) CardLastWrite(ctx context.Context, c *model.Card) (*string, error) {
	return loadOne[string](ctx, s, c, "", cardID, selecting("r.card_id", "r.last_write", "board_card_last_writes($1) r"))
}

// CardSpent returns what a card's runs have used of its budget.
func (s *Store) CardSpent(ctx context.Context, c *model.Card) (*model.Spent, error) {
	return loadOne[model.Spent](ctx, s, c, "", cardID,
		selecting("r.card_id", "r", "(board_card_spent($1) JOIN board_card_costs($1) USING (card_id) JOIN board_card_cost($1) USING (card_id)) r"))
}

// CardContext returns the brief for a card's next run.
func (s *Store) CardContext(ctx context.Context, c *model.Card) (string, error) {
	return loadValue[string](ctx, s, c, cardID, selecting("r.id", "board_card_context(r.id)", "cards r WHERE r.id = ANY ($1)"))
}

// CardSummary returns a card's latest summary, if it has one.
func (s *Store) CardSummary(ctx context.Context, c *model.Card) (*string, error) {
	return loadOne[string](ctx, s, c, "", cardID, selecting("r.card_id", "r.summary", "board_card_summaries($1) r"))
}

// CardHiddenDependencies counts the dependencies that the caller may not see.
func (s *Store) CardHiddenDependencies(ctx context.Context, c *model.Card) (int, error) {
	return loadValue[int](ctx, s, c, cardID, selecting("r.card_id", "r.count", "board_card_hidden_dependencies($1) r"))
}

// CardCommentCount counts a card's comments.
func (s *Store) CardCommentCount(ctx context.Context, c *model.Card) (int, error) {
	return loadValue[int](ctx, s, c, cardID,
		selecting("r.card_id", "count(*)", "card_comments r WHERE r.card_id = ANY ($1) GROUP BY r.card_id"))
}

// CardOpenRun returns a card's open run, if it has one.
func (s *Store) CardOpenRun(ctx context.Context, c *model.Card) (*model.Run, error) {
	return loadOne[model.Run](ctx, s, c, "", cardID,
		selecting("r.card_id", "r", "card_runs r WHERE r.card_id = ANY ($1) AND r.finished_at IS NULL"))
}

// CardDependencies returns a page of the cards that a card waits for.
func (s *Store) CardDependencies(ctx context.Context, c *model.Card, p Paging) (*model.Page[model.Card], error) {
	return loadPage[model.Card](ctx, s, c, cardID, linked("depends_on", "card_id"), p)
}

// CardDependents returns a page of the cards that wait for a card.
func (s *Store) CardDependents(ctx context.Context, c *model.Card, p Paging) (*model.Page[model.Card], error) {
	return loadPage[model.Card](ctx, s, c, cardID, linked("card_id", "depends_on"), p)
}

func linked(far, near string) listing {
	return childListing("cards r", "r.id = ANY (ARRAY(SELECT d."+far+" FROM card_deps d WHERE d."+near+" = parent.key))", dispatchOrder)
}

// CardComments returns a page of a card's comments.
func (s *Store) CardComments(ctx context.Context, c *model.Card, p Paging, newestFirst *bool) (*model.Page[model.Comment], error) {
	return loadPage[model.Comment](ctx, s, c, cardID, history("card_comments", newestFirst), p)
}

// CardEvents returns a page of a card's events.
func (s *Store) CardEvents(ctx context.Context, c *model.Card, p Paging, newestFirst *bool) (*model.Page[model.Event], error) {
	return loadPage[model.Event](ctx, s, c, cardID, history("card_events", newestFirst), p)
}

// CardRuns returns a page of a card's runs.
func (s *Store) CardRuns(ctx context.Context, c *model.Card, p Paging, newestFirst *bool) (*model.Page[model.Run], error) {
	return loadPage[model.Run](ctx, s, c, cardID, history("card_runs", newestFirst), p)
}

// history lists a card's rows of a table. BETWEEN stands for "=": with it only the index on (card_id, id) gives the
// order, so the planner never walks the whole table by id in the hope of meeting this card.
func history(table string, newestFirst *bool) listing {
	o := byID(orZero(newestFirst))
	o.keys = append([]orderKey{{"r.card_id", "text"}}, o.keys...)
	return childListing(table+" r", "r.card_id BETWEEN parent.key AND parent.key", o)
}
