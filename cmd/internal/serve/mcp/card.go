package mcp

import (
	"context"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/client"
)

func init() {
	register("card_create", "Add a card, by default in your run's repo, project and board. Most bots may assign only to themselves.", writes, createCard)
	register("card_comment", "Comment on a card. @name wakes that agent.", writes, commentOnCard)
	register("card_assign", "Give a card that is not running to a member.", writes, assignCard)
	register("card_move", "Change a card's status, as a manager. To end your own run use card_complete, card_block or card_release.",
		writes, moveCard)
	register("card_link", "Make a card wait for another.", writes, linkCard)
}

// written describes a card as a write left it.
func written(card client.Card, err error) (string, error) {
	return display.CardLine(card.CardSummary), err
}

type createArgs struct {
	Title    string                `json:"title"`
	Body     *string               `json:"body" jsonschema:"Markdown"`
	Assignee *string               `json:"assignee" jsonschema:"A member, or any for any agent"`
	Board    *string               `json:"board"`
	Project  *string               `json:"project"`
	Feature  *string               `json:"feature"`
	Kind     *client.CardKind      `json:"kind"`
	Work     *client.WorkType      `json:"work"`
	Needs    *string               `json:"needs" jsonschema:"A capability that the assignee must have"`
	Repo     *string               `json:"repo"`
	Model    *string               `json:"model"`
	Priority *int                  `json:"priority" jsonschema:"1 (first) to 5"`
	Deps     []string              `json:"deps" jsonschema:"Cards that it waits for"`
	Contract *client.ContractInput `json:"contract"`
}

func createCard(ctx context.Context, c *client.Client, args createArgs) (string, error) {
	answer, err := client.CardCreate(ctx, c, client.CardCreateInput{
		Title: args.Title, Body: args.Body, Assignee: args.Assignee, Board: args.Board, Project: args.Project, Feature: args.Feature,
		Kind: args.Kind, Work: args.Work, Needs: args.Needs, Repo: args.Repo, Priority: args.Priority, Deps: args.Deps,
		Contract: args.Contract, Model: args.Model,
	})
	return written(answer.CardCreate.Card, err)
}

type commentArgs struct {
	Card string `json:"card"`
	Body string `json:"body"`
}

func commentOnCard(ctx context.Context, c *client.Client, args commentArgs) (string, error) {
	answer, err := client.CardComment(ctx, c, client.CardCommentInput{Card: args.Card, Body: args.Body})
	return "Commented on " + answer.CardComment.Comment.CardId, err
}

type assignArgs struct {
	Card     string  `json:"card"`
	Assignee string  `json:"assignee" jsonschema:"A member, or any for any agent"`
	Project  *string `json:"project"`
	Feature  *string `json:"feature"`
}

func assignCard(ctx context.Context, c *client.Client, args assignArgs) (string, error) {
	answer, err := client.CardAssign(ctx, c, client.CardAssignInput{
		Card: args.Card, Assignee: &args.Assignee, Project: args.Project, Feature: args.Feature,
	})
	return written(answer.CardAssign.Card, err)
}

type moveArgs struct {
	Card   string            `json:"card"`
	Status client.CardStatus `json:"status"`
	Note   *string           `json:"note"`
}

func moveCard(ctx context.Context, c *client.Client, args moveArgs) (string, error) {
	answer, err := client.CardMove(ctx, c, client.CardMoveInput{Card: args.Card, Status: &args.Status, Note: args.Note})
	return written(answer.CardMove.Card, err)
}

type linkArgs struct {
	Card      string `json:"card"`
	DependsOn string `json:"depends_on"`
}

func linkCard(ctx context.Context, c *client.Client, args linkArgs) (string, error) {
	answer, err := client.CardLink(ctx, c, client.CardLinkInput{Card: args.Card, DependsOn: args.DependsOn})
	return written(answer.CardLink.Card, err)
}
