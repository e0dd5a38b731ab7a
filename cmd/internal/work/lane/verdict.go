package lane

import (
	"context"
	"strings"
	"time"

	"agentboard/cmd/internal/client"
	"agentboard/store/fault"
)

// verdict is what the lane reports for a worker that did not report.
type verdict struct {
	outcome            client.RunOutcome
	text               string
	fatal, rateLimited bool
	// trouble is why the run's end is not the card's fault, and resetAt when that trouble ends, if it is known.
	trouble client.Trouble
	resetAt time.Time
}

func interrupted() *verdict {
	return &verdict{outcome: client.RunOutcomeReleased, text: "The lane was stopped."}
}

func failure(lines ...string) *verdict {
	return &verdict{outcome: client.RunOutcomeFailed, text: strings.TrimSpace(strings.Join(lines, "\n"))}
}

func troubled(trouble client.Trouble, lines ...string) *verdict {
	v := failure(lines...)
	v.outcome, v.trouble = client.RunOutcomeReleased, trouble
	return v
}

// report closes the run, trying until ctx ends. If the worker has reported, the
// board answers that the run is over and changes nothing.
func (r *run) report(ctx context.Context, v verdict) {
	if v.rateLimited {
		v.resetAt = r.lease.boardNow().Add(r.RateLimitWait)
	}
	err := r.send(ctx, v)
	if !v.resetAt.IsZero() && fault.Is(err, fault.Invalid) {
		v.resetAt = time.Time{} // That time passed while the board was down, or is too far ahead.
		err = r.send(ctx, v)
	}
	if err != nil && !fault.Is(err, fault.LeaseLost) {
		r.say("The run could not be reported, and ends with its lease: %v", err)
	}
}

func (r *run) send(ctx context.Context, v verdict) (err error) {
	card, id, text := r.won.Card.Id, &r.won.Run.Id, r.output.secrets.MaskText(v.text)
	tokens, turns, cost := r.output.totals().Fields()
	if v.outcome != client.RunOutcomeReleased {
		input := client.CardFinishInput{
			Card: card, Run: id, Outcome: v.outcome, Result: client.Optional(text), Fatal: client.Optional(v.fatal),
			Tokens: tokens, Turns: turns, CostUsd: cost,
		}
		if v.outcome == client.RunOutcomeBlocked {
			input.BlockKind = new(client.BlockKindOther)
		}
		_, err = client.CardFinish(ctx, r.own, input)
		return err
	}
	board := r.own
	if v.trouble != "" { // The board accepts trouble only with the lane's token, so that a worker cannot excuse itself.
		board = r.own.WithToken(r.Token)
	}
	_, err = client.CardRelease(ctx, board, client.CardReleaseInput{
		Card: card, Run: id, Note: &text, RetryAt: client.Optional(v.resetAt), Trouble: client.Optional(v.trouble),
		Tokens: tokens, Turns: turns, CostUsd: cost,
	})
	return err
}
