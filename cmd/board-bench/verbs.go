package main

import (
	"context"
	"errors"
)

type claim struct {
	Card, Run struct{ ID string }
}

var errNothingToClaim = errors.New("there was nothing to claim")

func (b *board) token(ctx context.Context, member string) (string, error) {
	var answer struct{ TokenCreate struct{ Secret string } }
	err := b.graphql(ctx, b.owner, `mutation ($member: String!) { tokenCreate(input: {member: $member}) { secret } }`,
		variables{"member": member}, &answer)
	return answer.TokenCreate.Secret, err
}

// addAgent returns the token of a new agent.
func (b *board) addAgent(ctx context.Context, name string) (string, error) {
	if err := b.graphql(ctx, b.owner, `mutation ($name: String!) { memberCreate(input: {name: $name, runtime: "bench"}) { __typename } }`,
		variables{"name": name}, nil); err != nil {
		return "", err
	}
	return b.token(ctx, name)
}

func (b *board) create(ctx context.Context, assignee string, priority int) (string, error) {
	var answer struct {
		CardCreate struct{ Card struct{ ID string } }
	}
	err := b.graphql(ctx, b.owner, `mutation ($assignee: String, $priority: Int) {
		cardCreate(input: {title: "Measure the board", assignee: $assignee, priority: $priority}) { card { id } } }`,
		variables{"assignee": assignee, "priority": priority}, &answer)
	return answer.CardCreate.Card.ID, err
}

func (b *board) claim(ctx context.Context, token string, waitSeconds int) (*claim, error) {
	var answer struct{ CardClaim *claim }
	err := b.graphql(ctx, token, `mutation ($wait: Int) { cardClaim(input: {waitSeconds: $wait}) { card { id } run { id } runToken context } }`,
		variables{"wait": waitSeconds}, &answer)
	if err == nil && answer.CardClaim == nil {
		err = errNothingToClaim
	}
	return answer.CardClaim, err
}

func (b *board) finish(ctx context.Context, token string, c *claim) error {
	return b.graphql(ctx, token, `mutation ($card: ID!, $run: ID) {
		cardFinish(input: {card: $card, run: $run, outcome: DONE, result: "Done."}) { card { id status } } }`,
		variables{"card": c.Card.ID, "run": c.Run.ID}, nil)
}

// work claims a card and finishes it.
func (b *board) work(ctx context.Context, token string) error {
	c, err := b.claim(ctx, token, 0)
	if err != nil {
		return err
	}
	return b.finish(ctx, token, c)
}
