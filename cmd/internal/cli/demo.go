package cli

import (
	"context"
	_ "embed" // for the demo's graph
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"agentboard/cmd/internal/cli/document"
	"agentboard/cmd/internal/client"
	"agentboard/store/fault"
)

func init() { register(groupManage, demoVerb) }

//go:embed demo.yaml
var demoGraph []byte

const (
	demoProject = "demo-shop"
	// demoRuntime is one that no real lane has, so that none is ever handed a made-up card.
	demoRuntime = "demo"

	tokensPerTurn, dollarsPerToken = 7000, 6e-6
)

// demoRun is one made-up run. With no outcome it stays open; a blocked one asks its report as a question.
type demoRun struct {
	node    string
	outcome client.RunOutcome
	tokens  int64
	comment string
	report  string
}

var demoRuns = []demoRun{
	{"cart-spec", client.RunOutcomeDone, 41_200, "", "Round once, half to even, on the total after VAT. Lines are never rounded."},
	{"cart-build", client.RunOutcomeDone, 187_500, "The invoice had its own copy of the rounding. Both now share one.", "Totals are rounded in one place. The three reported orders are tests."},
	{"cart-review", client.RunOutcomeDone, 36_900, "", "Approved. The tests cover mixed VAT rates and a 100% discount."},
	{"cart-verify", client.RunOutcomeDone, 22_400, "", "Twelve staging orders: cart, invoice and charge agree on each."},
	{"refunds-spec", client.RunOutcomeDone, 58_300, "", "Refund by line, to the original payment method. Shipping is refunded with the last line."},
	{"refunds-api", client.RunOutcomePartial, 212_000, "", "The endpoint and its tests are written. The provider's webhook is still to do."},
	{"refunds-api", client.RunOutcomeDone, 96_700, "The provider can send a webhook twice, so refunds are keyed by its event id.", "Refunds work by line, and a repeated request is refused."},
	{"refunds-mail", client.RunOutcomeBlocked, 9_800, "", "How many days should we tell customers that a refund takes? The provider says 5 to 10."},
	{"refunds-page", "", 73_100, "The dialog is in place. Wiring up the error states now.", ""},
	{"search-survey", "", 28_600, "", ""},
}

// demoPlan is the work report of the card refunds-page.
var demoPlan = []client.ReportEntryInput{
	{Section: client.ReportSectionPlan, Text: new("A dialog that lists the order's lines"), State: new(client.ReportStateDone)},
	{Section: client.ReportSectionPlan, Text: new("Say why a refund was refused"), State: new(client.ReportStateActive)},
	{Section: client.ReportSectionPlan, Text: new("A browser test that refunds one line"), State: new(client.ReportStateOpen)},
}

func demoVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Fill a separate board with a made-up project, to look around",
		Long: `Fill a separate board with a made-up project. This also adds the project demo-shop and four bots
named demo-*, whose runs and figures are made up too. Only the owner can run it.`,
		Example: "  board demo",
	}
	board := cmd.Flags().String("board", "demo", "the `SLUG` of the board to create")
	return a.verb(cmd, func(ctx context.Context, c *client.Client, _ []string) error {
		if err := addDemoRoster(ctx, c); err != nil {
			return err
		}
		made, err := client.BoardCreate(ctx, c, client.BoardCreateInput{Slug: *board, Name: "Demo: web shop"})
		if fault.Is(err, fault.Conflict) {
			return fault.New(fault.Conflict, "the board %s exists; see it with `board list --board %[1]s`, or name another with --board", *board)
		}
		if err != nil {
			return err
		}
		if err := importDemoPast(ctx, c, *board); err != nil {
			return err
		}
		count, err := playDemo(ctx, c, *board)
		if err != nil {
			return err
		}
		return a.print(&made.BoardCreate.Board, fmt.Sprintf(
			"Made the board %s, with %d cards. See it with `board list --board %[1]s`, or in a browser with `board login-link`.", *board, count))
	})
}

// addDemoRoster adds the bots, the project and its features, unless an earlier demo did.
func addDemoRoster(ctx context.Context, c *client.Client) error {
	var failure error
	add := func(_ any, err error) {
		if failure == nil && !fault.Is(err, fault.Conflict) {
			failure = err
		}
	}
	for name, capability := range map[string]string{"planner": "web", "builder": "code", "reviewer": "review", "writer": "web"} {
		add(client.MemberCreate(ctx, c, client.MemberCreateInput{
			Name: "demo-" + name, Runtime: demoRuntime, Capabilities: []string{capability}, LeaseMinutes: new(0),
		}))
	}
	if failure != nil {
		return failure
	}
	add(client.ProjectCreate(ctx, c, client.ProjectCreateInput{
		Slug: demoProject, Name: "Web shop (demo)", Description: new("A made-up shop, to show how work moves across the board."),
	}))
	for _, feature := range []client.FeatureCreateInput{
		{Slug: demoPastFeature, Name: "Catalogue", Stage: new(client.FeatureStageReview)},
		{Slug: "cart", Name: "Exact cart totals", Stage: new(client.FeatureStageReview)},
		{Slug: "refunds", Name: "Partial refunds", Stage: new(client.FeatureStageBuild)},
		{Slug: "search", Name: "Forgiving search", Stage: new(client.FeatureStageSpec)},
	} {
		feature.Project = demoProject
		add(client.FeatureCreate(ctx, c, feature))
	}
	return failure
}

func playDemo(ctx context.Context, c *client.Client, board string) (cards int, err error) {
	file, err := document.Graph("demo.yaml", demoGraph, time.Now())
	if err != nil {
		return 0, err
	}
	file.Input.Board = &board
	graph, err := client.GraphApply(ctx, c, file.Input)
	if err != nil {
		return 0, err
	}
	nodes := map[string]client.CardRef{}
	for _, node := range graph.GraphApply.Nodes {
		nodes[node.Node] = *node.Card
	}
	for _, run := range demoRuns {
		if err := run.play(ctx, c, nodes[run.node]); err != nil {
			return 0, err
		}
	}
	if _, err := client.CardReport(ctx, c, client.CardReportInput{Card: nodes["refunds-page"].Id, Entries: demoPlan}); err != nil {
		return 0, err
	}
	_, err = client.FeatureUpdate(ctx, c, client.FeatureUpdateInput{Project: demoProject, Feature: "cart", Stage: new(client.FeatureStageLive)})
	return len(nodes), err
}

func (r demoRun) play(ctx context.Context, owner *client.Client, card client.CardRef) error {
	made, err := client.TokenCreate(ctx, owner, client.TokenCreateInput{Member: card.Assignee.Name, Label: new("board demo; its secret was not kept")})
	if err != nil {
		return err
	}
	err = r.work(ctx, owner.WithToken(*made.TokenCreate.Secret), card.Id)
	if err == nil && r.outcome == "" {
		return nil // Revoking the token would end the run.
	}
	_, revokeErr := client.TokenRevoke(ctx, owner, client.TokenRevokeInput{Id: made.TokenCreate.Token.Id})
	return errors.Join(err, revokeErr)
}

func (r demoRun) work(ctx context.Context, bot *client.Client, card string) error {
	claim, err := client.CardClaim(ctx, bot, client.CardClaimInput{Card: &card})
	if err != nil {
		return err
	}
	run := &claim.CardClaim.Run.Id
	if r.comment != "" {
		if _, err := client.CardComment(ctx, bot, client.CardCommentInput{Card: card, Body: r.comment}); err != nil {
			return err
		}
	}
	_, err = client.CardHeartbeat(ctx, bot, client.CardHeartbeatInput{
		Card: card, Run: run, Tokens: &r.tokens, Turns: new(int(r.tokens / tokensPerTurn)), CostUsd: new(float64(r.tokens) * dollarsPerToken),
	})
	if err != nil || r.outcome == "" {
		return err
	}
	if r.outcome == client.RunOutcomeBlocked {
		_, err = client.CardAsk(ctx, bot, client.CardAskInput{
			Card: card, Run: run, Question: r.report, Options: []string{"5 to 10 days", "Up to 10 days"}, Block: new(true),
		})
		return err
	}
	_, err = client.CardFinish(ctx, bot, client.CardFinishInput{Card: card, Run: run, Outcome: r.outcome, Result: &r.report})
	return err
}
