package routes

import (
	"cmp"

	"agentboard/cmd/internal/cli/scalar"
	"agentboard/cmd/internal/client"
)

const defaultLimit = 100

// shown is how much of a card's history its route gives.
var shown = client.Latest{Links: 200, Comments: 500, Events: 200, Runs: 50}

type boardsAnswer struct {
	Boards []board `json:"boards"`
}

func listBoards(c call) (*boardsAnswer, error) {
	answer, err := client.BoardList(c.Context(), c.client)
	return &boardsAnswer{Boards: each(answer.Boards, boardOf)}, err
}

type cardsAnswer struct {
	Cards []card `json:"cards"`
	// Next is the cursor of the rest, to pass as after.
	Next *string `json:"next"`
}

func listCards(c call) (*cardsAnswer, error) {
	var query struct {
		Board    *string          `json:"board"`
		Status   string           `json:"status,omitempty"`
		Assignee *string          `json:"assignee"`
		Project  *string          `json:"project"`
		Feature  *string          `json:"feature"`
		Kind     *client.CardKind `json:"kind"`
		Q        *string          `json:"q"`
		Sort     *client.CardSort `json:"sort"`
		Limit    *int             `json:"limit"`
		After    *string          `json:"after"`
	}
	if err := readQuery(c, &query); err != nil {
		return nil, err
	}
	statuses, err := scalar.Words("status", query.Status, client.AllCardStatus)
	if err != nil {
		return nil, err
	}
	answer, err := client.CardListFull(c.Context(), c.client, &client.CardFilter{
		Board: query.Board, Status: statuses, Assignee: query.Assignee, Project: query.Project, Feature: query.Feature,
		Kind: query.Kind, Q: query.Q,
	}, query.Sort, *cmp.Or(query.Limit, new(defaultLimit)), query.After)
	page := &cardsAnswer{Cards: each(answer.Cards.Nodes, cardOf)}
	if answer.Cards.PageInfo.HasNextPage {
		page.Next = answer.Cards.PageInfo.EndCursor
	}
	return page, err
}

type detailAnswer struct {
	Card       card      `json:"card"`
	Comments   []comment `json:"comments"`
	Events     []event   `json:"events"`
	Deps       []cardRef `json:"deps"`
	Dependents []cardRef `json:"dependents"`
	HiddenDeps int       `json:"hidden_deps"`
	Runs       []run     `json:"runs"`
	// More says, for each list, whether it leaves some out.
	More map[string]bool `json:"more"`
}

func showCard(c call) (*detailAnswer, error) {
	found, err := client.CardShow(c.Context(), c.client, c.card(), shown)
	if err != nil {
		return nil, err
	}
	return &detailAnswer{
		Card: cardOf(found.Card), Comments: each(found.Comments.Nodes, commentOf), Events: each(found.Events.Nodes, eventOf),
		Deps: each(found.DependsOn.Nodes, cardRefOf), Dependents: each(found.Dependents.Nodes, cardRefOf),
		HiddenDeps: found.HiddenDependencyCount, Runs: each(found.Runs.Nodes, runOf),
		More: map[string]bool{
			"comments": found.Comments.PageInfo.HasNextPage, "events": found.Events.PageInfo.HasNextPage,
			"deps": found.DependsOn.PageInfo.HasNextPage, "dependents": found.Dependents.PageInfo.HasNextPage,
			"runs": found.Runs.PageInfo.HasNextPage,
		},
	}, nil
}

type cardAnswer struct {
	Card card `json:"card"`
}

func written(found client.Card, err error) (*cardAnswer, error) {
	return &cardAnswer{Card: cardOf(found)}, err
}

func createCard(c call) (*cardAnswer, error) {
	input := client.CardCreateInput{IdempotencyKey: c.key()}
	if err := read(c, &input); err != nil {
		return nil, err
	}
	answer, err := client.CardCreate(c.Context(), c.client, input)
	return written(answer.CardCreate.Card, err)
}

type commentAnswer struct {
	Comment comment `json:"comment"`
}

func commentOnCard(c call) (*commentAnswer, error) {
	input := client.CardCommentInput{Card: c.card(), IdempotencyKey: c.key()}
	if err := read(c, &input); err != nil {
		return nil, err
	}
	answer, err := client.CardComment(c.Context(), c.client, input)
	return &commentAnswer{Comment: commentOf(answer.CardComment.Comment)}, err
}

func assignCard(c call) (*cardAnswer, error) {
	input := client.CardAssignInput{Card: c.card(), IdempotencyKey: c.key()}
	if err := read(c, &input); err != nil {
		return nil, err
	}
	answer, err := client.CardAssign(c.Context(), c.client, input)
	return written(answer.CardAssign.Card, err)
}

func moveCard(c call) (*cardAnswer, error) {
	input := client.CardMoveInput{Card: c.card(), IdempotencyKey: c.key()}
	if err := read(c, &input); err != nil {
		return nil, err
	}
	answer, err := client.CardMove(c.Context(), c.client, input)
	return written(answer.CardMove.Card, err)
}

func linkCard(c call) (*cardAnswer, error) {
	input := client.CardLinkInput{Card: c.card(), IdempotencyKey: c.key()}
	if err := read(c, &input); err != nil {
		return nil, err
	}
	answer, err := client.CardLink(c.Context(), c.client, input)
	return written(answer.CardLink.Card, err)
}

func flagCard(c call) (*cardAnswer, error) {
	input := client.CardFlagsInput{Card: c.card(), IdempotencyKey: c.key()}
	if err := read(c, &input); err != nil {
		return nil, err
	}
	answer, err := client.CardFlags(c.Context(), c.client, input)
	return written(answer.CardFlags.Card, err)
}
