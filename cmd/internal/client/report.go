package client

import (
	"context"

	"agentboard/cmd/internal/plaintext"
	"agentboard/store/pgtext"
)

const (
	// maxReportBytes keeps two reports within a 1 MiB request even if JSON takes six bytes for each.
	maxReportBytes = 80_000
	// cutReportChars is under what the board keeps, so that the mark of the cut is not cut in turn.
	cutReportChars = 19_000
)

// CardFinish closes a run. Its report is cleaned and cut to fit, so that no text keeps a run open.
func CardFinish(ctx context.Context, c *Client, input CardFinishInput) (Card, error) {
	answer, err := cardFinish(ctx, c, cleanFinish(input))
	return answer.CardFinish.Card, err
}

// Conclude is CardFinish for a caller who need not know whether it holds the card's run.
func Conclude(ctx context.Context, c *Client, input CardFinishInput) (Card, error) {
	answer, err := cardConclude(ctx, c, cleanFinish(input))
	return answer.CardConclude.Card, err
}

func cleanFinish(input CardFinishInput) CardFinishInput {
	input.Result = cleanOptional(input.Result)
	if check := input.Verification; check != nil {
		input.Verification = &VerificationInput{Passed: check.Passed, Evidence: cleanOptional(check.Evidence)}
	}
	return input
}

// CardRelease gives a running card back. Its note is cleaned as a final report is.
func CardRelease(ctx context.Context, c *Client, input CardReleaseInput) (Card, error) {
	input.Note = cleanOptional(input.Note)
	answer, err := cardRelease(ctx, c, input)
	return answer.CardRelease.Card, err
}

func cleanOptional(words *string) *string {
	if words == nil {
		return nil
	}
	return new(CleanReport(*words))
}

// CleanReport makes any bytes fit to send as a final report, and marks what it changed.
func CleanReport(words string) string {
	report := pgtext.Clean(words)
	mark := ""
	if report != words {
		mark = "\n[NUL bytes or invalid UTF-8 were replaced with \uFFFD]"
	}
	if len(report) > maxReportBytes {
		report = plaintext.CutMiddle(report, cutReportChars)
	}
	return report + mark
}
