package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/client"
)

func init() {
	register("card_claim", "Take your next ready card, or the one named. Returns the run and the brief.", writes, claimCard)
	register("card_heartbeat", "Renew your lease and get new comments. Stop work if it says Stop or LEASE_LOST.", writes, heartbeat)
	register("card_complete", "End your run: the work is done. On a review card, this approves.", writes, completeCard)
	register("card_block", "End your run: the work cannot go on. Say what is needed.", writes, blockCard)
	register("card_release", "End your run and give the card back unfinished.", writes, releaseCard)
}

type claimArgs struct {
	Card         *string `json:"card"`
	Board        *string `json:"board"`
	Runtime      *string `json:"runtime"`
	Agent        *string `json:"agent" jsonschema:"For a dispatcher: whose card"`
	Unassigned   *bool   `json:"unassigned" jsonschema:"Also take unassigned cards, and those for any agent"`
	LeaseSeconds *int    `json:"lease_seconds"`
	WaitSeconds  *int    `json:"wait_seconds" jsonschema:"At most 45"`
}

// claimCard keeps the run token from the model: its own credential does all that it needs.
func claimCard(ctx context.Context, c *client.Client, args claimArgs) (string, error) {
	answer, err := client.CardClaim(ctx, c, client.CardClaimInput{
		Card: args.Card, Board: args.Board, Runtime: args.Runtime, Agent: args.Agent, Unassigned: args.Unassigned,
		LeaseSeconds: args.LeaseSeconds, WaitSeconds: new(min(client.Value(args.WaitSeconds), maxWaitSeconds)),
	})
	claim := answer.CardClaim
	if err != nil || claim == nil {
		return "Nothing to claim.", err
	}
	lease := "The run has no lease."
	if claim.Run.LeaseUntil != nil {
		lease = "Call card_heartbeat before " + display.Time(claim.Run.LeaseUntil) + "."
	}
	return fmt.Sprintf("card: %s\nrun: %s\nPass both to card_heartbeat, card_complete, card_block and card_release. %s\n\n%s",
		claim.Card.Id, claim.Run.Id, lease, claim.Context), nil
}

type heartbeatArgs struct {
	Card   string  `json:"card"`
	Run    *string `json:"run" jsonschema:"From card_claim"`
	Tokens *int64  `json:"tokens" jsonschema:"Total so far"`
	Turns  *int    `json:"turns"`
}

func heartbeat(ctx context.Context, c *client.Client, args heartbeatArgs) (string, error) {
	answer, err := client.CardHeartbeat(ctx, c, client.CardHeartbeatInput{Card: args.Card, Run: args.Run, Tokens: args.Tokens, Turns: args.Turns})
	return display.Heartbeat(answer.CardHeartbeat), err
}

type completeArgs struct {
	Card         string                    `json:"card"`
	Run          *string                   `json:"run"`
	Result       string                    `json:"result" jsonschema:"What you did, for the cards that wait for this one"`
	Metadata     *json.RawMessage          `json:"metadata"`
	Reviewer     *string                   `json:"reviewer" jsonschema:"A member who must approve it, or any"`
	Verification *client.VerificationInput `json:"verification" jsonschema:"Required on a verify card"`
}

func completeCard(ctx context.Context, c *client.Client, args completeArgs) (string, error) {
	return written(client.Conclude(ctx, c, client.CardFinishInput{
		Card: args.Card, Run: args.Run, Outcome: client.RunOutcomeDone, Result: &args.Result,
		Metadata: args.Metadata, Reviewer: args.Reviewer, Verification: args.Verification,
	}))
}

type blockArgs struct {
	Card   string            `json:"card"`
	Run    *string           `json:"run"`
	Kind   *client.BlockKind `json:"kind"`
	Reason string            `json:"reason"`
}

func blockCard(ctx context.Context, c *client.Client, args blockArgs) (string, error) {
	return written(client.Conclude(ctx, c, client.CardFinishInput{
		Card: args.Card, Run: args.Run, Outcome: client.RunOutcomeBlocked, BlockKind: args.Kind, Result: &args.Reason,
	}))
}

type releaseArgs struct {
	Card    string     `json:"card"`
	Run     *string    `json:"run"`
	Note    *string    `json:"note" jsonschema:"For the next run"`
	RetryAt *time.Time `json:"retry_at" jsonschema:"After a rate limit: when to go on, such as 20m"`
}

func releaseCard(ctx context.Context, c *client.Client, args releaseArgs) (string, error) {
	return written(client.CardRelease(ctx, c, client.CardReleaseInput{Card: args.Card, Run: args.Run, Note: args.Note, RetryAt: args.RetryAt}))
}
