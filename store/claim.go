package store

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"agentboard/graph/model"
)

// ClaimParts says which of the costly parts of a claim its caller reads.
type ClaimParts struct {
	Brief bool `json:"brief"`
	// Without Rows, the card and the run have only their ids.
	Rows bool `json:"with_rows"`
}

// claimOptions are the arguments of a claim that its input lacks.
type claimOptions struct {
	ClaimParts
	// A claim that waits in the store is offered a locked card again, so it need not wait for that in the database.
	SkipLocked bool `json:"skip_locked"`
}

// CardClaim returns the one claim that it won, or none if there was nothing to claim within the wait.
func (s *Store) CardClaim(ctx context.Context, in model.CardClaimInput, parts ClaimParts) ([]*model.Claim, error) {
	wait := in.WaitSeconds
	in.WaitSeconds = nil
	input := struct {
		model.CardClaimInput
		claimOptions
	}{in, claimOptions{parts, orZero(wait) > 0}}
	return s.claim(ctx, func() ([]*model.Claim, error) {
		return callGroupable[model.Claim](ctx, s, groupable{s.claims, input}, "board_card_claim", encoder{}, input)
	}, wait, in.Agent, claimFilter{
		board: orZero(in.Board), repo: orZero(in.Repo), repos: fmt.Sprintf("%q", in.Repos),
		unassigned: orZero(in.Unassigned), anyAgent: orZero(in.AnyAgent),
	})
}

// CardsClaim is CardClaim for a set. It waits only while there is nothing at all.
func (s *Store) CardsClaim(ctx context.Context, in model.CardsClaimInput, parts ClaimParts) ([]*model.Claim, error) {
	wait := in.WaitSeconds
	in.WaitSeconds = nil
	input := struct {
		model.CardsClaimInput
		claimOptions
	}{in, claimOptions{parts, orZero(wait) > 0}}
	return s.claim(ctx, func() ([]*model.Claim, error) {
		return callRows[model.Claim](ctx, s, "board_cards_claim", encoder{}, input)
	}, wait, in.Agent, claimFilter{
		board: orZero(in.Board), repo: orZero(in.Repo), repos: fmt.Sprintf("%q", in.Repos),
		unassigned: orZero(in.Unassigned), anyAgent: orZero(in.AnyAgent),
	})
}

func (s *Store) claim(
	ctx context.Context, ask func() ([]*model.Claim, error), waitSeconds *int, agent *string, filter claimFilter,
) (claims []*model.Claim, err error) {
	wait, err := waitTime(waitSeconds)
	if err != nil {
		return nil, err
	}
	try := func() {
		claims, err = ask()
		for _, c := range claims {
			if c.Card == nil {
				c.Card, c.Run = &model.Card{ID: c.CardID}, &model.Run{ID: c.RunID}
			}
		}
		joinParts(claims, func(c *model.Claim) *model.Card { return c.Card })
		joinParts(claims, func(c *model.Claim) *model.Run { return c.Run })
	}
	if try(); len(claims) > 0 || err != nil || wait == 0 {
		return claims, err
	}

	if filter, err = s.withAgent(ctx, filter, agent); err != nil {
		return nil, err
	}
	guarded, done, err := s.follow(ctx)
	if err != nil {
		return nil, err
	}
	defer done()
	w, leave := s.waiters.join(filter)
	defer leave()
	// Work that came between the first try and joining was offered to nobody.
	s.waiters.offer(cmp.Or(filter.id, filter.member), 1)

	period := askAgain
	if s.config.Direct {
		period = directPoll
	}
	for over := time.After(wait); len(claims) == 0 && err == nil; {
		select {
		case answer := <-w.turn:
			if try(); err == nil {
				answer <- len(claims) > 0
			}
			close(answer)
		case <-time.After(period):
			try()
		case <-over:
			return claims, nil
		case <-guarded.Done():
			err = context.Cause(guarded)
		}
	}
	return claims, err
}

// withAgent says in a filter whose cards the caller takes.
func (s *Store) withAgent(ctx context.Context, filter claimFilter, agent *string) (claimFilter, error) {
	caller, err := s.Authenticate(ctx)
	taker := &model.Member{Serial: caller.MemberID, Name: caller.Name}
	filter.member = taker.ID()
	if err != nil || agent == nil && caller.Role == "dispatch" {
		return filter, err
	} else if agent != nil {
		if taker, err = s.Member(ctx, *agent); err != nil {
			return filter, err
		}
	}
	filter.name, filter.id = taker.Name, taker.ID()
	return filter, nil
}

func orZero[T any](optional *T) (value T) {
	if optional != nil {
		value = *optional
	}
	return value
}
