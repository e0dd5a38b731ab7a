package main

import (
	"context"
	"crypto/rand"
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
	err := b.graphql(ctx, b.owner, `mutation ($assignee: String, $priority: Int, $key: String) {
		cardCreate(input: {title: "Measure the board", assignee: $assignee, priority: $priority, idempotencyKey: $key}) { card { id } } }`,
		variables{"assignee": assignee, "priority": priority, "key": rand.Text()}, &answer)
	return answer.CardCreate.Card.ID, err
}

func (b *board) claim(ctx context.Context, token string, waitSeconds int) (*claim, error) {
	var answer struct{ CardClaim *claim }
	err := b.graphql(ctx, token, `mutation ($wait: Int, $key: String) {
		cardClaim(input: {waitSeconds: $wait, idempotencyKey: $key}) { card { id } run { id } runToken context } }`,
		variables{"wait": waitSeconds, "key": rand.Text()}, &answer)
	if err == nil && answer.CardClaim == nil {
		err = errNothingToClaim
	}
	return answer.CardClaim, err
}

func (b *board) finish(ctx context.Context, token string, c *claim) error {
	return b.graphql(ctx, token, `mutation ($card: ID!, $run: ID, $key: String) {
		cardFinish(input: {card: $card, run: $run, outcome: DONE, result: "Done.", idempotencyKey: $key}) { card { id status } } }`,
		variables{"card": c.Card.ID, "run": c.Run.ID, "key": rand.Text()}, nil)
}

// work claims a card and finishes it.
func (b *board) work(ctx context.Context, token string) error {
	c, err := b.claim(ctx, token, 0)
	if err != nil {
		return err
	}
	return b.finish(ctx, token, c)
}

func (b *board) claimSet(ctx context.Context, token string, size, leaseSeconds int) ([]claim, error) {
	var answer struct{ CardsClaim []claim }
	err := b.graphql(ctx, token, `mutation ($size: Int!, $lease: Int, $key: String) {
		cardsClaim(input: {first: $size, leaseSeconds: $lease, idempotencyKey: $key}) { card { id } run { id } runToken } }`,
		variables{"size": size, "lease": leaseSeconds, "key": rand.Text()}, &answer)
	if err == nil && len(answer.CardsClaim) < size {
		err = errNothingToClaim
	}
	return answer.CardsClaim, err
}

// results are the answers of verbs over sets, by the verb.
type results map[string][]struct{ Error *struct{ Message string } }

func (r results) refusal() error {
	for _, list := range r {
		for _, result := range list {
			if result.Error != nil {
				return errors.New(result.Error.Message)
			}
		}
	}
	return nil
}

func (b *board) finishSet(ctx context.Context, token string, claims []claim) error {
	runs, answer := make([]variables, len(claims)), results{}
	for i, c := range claims {
		runs[i] = variables{"card": c.Card.ID, "run": c.Run.ID, "outcome": "DONE", "result": "Done."}
	}
	err := b.graphql(ctx, token, `mutation ($runs: [CardFinishInput!]!, $key: String) {
		cardsFinish(input: {runs: $runs, idempotencyKey: $key}) { card { id status } error { message } } }`,
		variables{"runs": runs, "key": rand.Text()}, &answer)
	return errors.Join(err, answer.refusal())
}
