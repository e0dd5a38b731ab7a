package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"github.com/spf13/cobra"

	"agentboard/cmd/internal/cli/scalar"
	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/plaintext"
	"agentboard/store/fault"
	"agentboard/store/pgtext"
)

func init() { register(groupRuns, finishVerb, completeVerb, blockVerb, redoVerb) }

// report is the flags that every way of closing a run shares.
type report struct {
	client.CardFinishInput
	totals         *runFields
	file, metadata string
}

func (a *App) reportFlags(cmd *cobra.Command) *report {
	r := &report{totals: a.runFlags(cmd)}
	cmd.Flags().StringVar(&r.metadata, "metadata", "", "a `JSON` object, or a file of one, for later runs and the cards that wait")
	keyFlag(cmd, &r.IdempotencyKey)
	return r
}

func (r *report) input(ctx context.Context, a *App, card string) (input client.CardFinishInput, err error) {
	input = r.CardFinishInput
	input.Card, input.Run, input.LaneRunId = card, r.totals.Run, r.totals.LaneRunId
	input.Tokens, input.Turns, input.CostUsd = r.totals.Tokens, r.totals.Turns, r.totals.CostUsd
	if input.Result, err = a.longText(ctx, r.Result, r.file); err != nil || r.metadata == "" {
		return input, err
	}
	metadata := []byte(r.metadata)
	if !strings.HasPrefix(strings.TrimSpace(r.metadata), "{") && !json.Valid(metadata) {
		if metadata, err = a.read(ctx, r.metadata); err != nil {
			return input, err
		}
	}
	if err := json.Unmarshal([]byte(pgtext.Clean(plaintext.Text(metadata))), &input.Metadata); err != nil {
		return input, fault.New(fault.Invalid, `--metadata must be JSON, such as {"pr": 41}: %v`, err)
	}
	return input, nil
}

func finishVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "finish [CARD] --done RESULT | --blocked KIND WHY | --failed ERROR | --partial SUMMARY | --budget",
		Short: "Close a run with its outcome",
		Long:  "Close a run with its outcome. Any of the texts may be - for standard input.",
		Example: `  board finish t_3f9a --run 12 --done "Rounded once, at the end" --metadata '{"pr": 41}'
  board finish --done - --reviewer grace < report.md
  board finish --done "Paid with a test card" --verified
  board finish --blocked missing-input "Which currencies do we take?"`,
	}
	r := a.reportFlags(cmd)
	var done, failed, partial, evidence *string
	var verified *bool
	textFlag(cmd, &done, "done", "the work is complete, with this `RESULT`")
	wordFlag(cmd, &r.BlockKind, "blocked", "it cannot go on, for the reason that follows the `KIND`", client.AllBlockKind)
	textFlag(cmd, &failed, "failed", "it failed with this `ERROR`, and is retried after a wait")
	textFlag(cmd, &partial, "partial", "there is more to do; the next run gets this `SUMMARY`")
	budget := cmd.Flags().Bool("budget", false, "its budget is spent")
	boolFlag(cmd, &r.Fatal, "fatal", "with --failed: a retry cannot help, so block the card now")
	textFlag(cmd, &r.Reviewer, "reviewer", "with --done: have this `AGENT` review it, or any other with any")
	optionalFlag(cmd, &verified, "verified", "with --done: record the check, as `pass|fail`", passOrFail).NoOptDefVal = "pass"
	textFlag(cmd, &evidence, "evidence", "with --verified: `TEXT` on what was seen (default the result)")
	cmd.MarkFlagsOneRequired("done", "blocked", "failed", "partial", "budget")
	cmd.MarkFlagsMutuallyExclusive("done", "blocked", "failed", "partial", "budget")

	a.verb(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		// A flag that may stand alone does not take the next word, so `--verified fail` arrives here.
		for i, arg := range args {
			if passed, err := passOrFail(arg); err == nil && client.Value(verified) {
				verified = &passed
				args = append(args[:i:i], args[i+1:]...)
				break
			}
		}
		reasons := 0
		if r.BlockKind != nil || *budget {
			reasons = 1
		}
		card, rest, err := a.takeCard(args, reasons)
		if err != nil {
			return err
		}
		lacksReason := r.BlockKind != nil && len(rest) == 0
		strayEvidence := evidence != nil && verified == nil
		if len(rest) > reasons || lacksReason || strayEvidence {
			return fault.New(fault.Invalid, "put quotes around text with spaces, and give --evidence only with --verified; the form is: board %s", cmd.Use)
		}
		r.Result = cmp.Or(done, failed, partial, optionalArgument(rest, 0))
		r.Outcome = outcome(cmd)
		input, err := r.input(ctx, a, card)
		if err != nil {
			return err
		}
		if verified != nil {
			input.Verification = &client.VerificationInput{Passed: *verified, Evidence: cmp.Or(evidence, input.Result)}
		}
		return a.printCard(client.CardFinish(ctx, c, input))
	})
	cmd.Args = cobra.ArbitraryArgs
	return cmd
}

// outcome is the one whose flag was given.
func outcome(cmd *cobra.Command) client.RunOutcome {
	for _, outcome := range client.AllRunOutcome {
		if cmd.Flags().Changed(scalar.Spell(outcome)) {
			return outcome
		}
	}
	return client.RunOutcomeDone
}

func passOrFail(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "pass", "passed", "true", "yes":
		return true, nil
	case "fail", "failed", "false", "no":
		return false, nil
	}
	return false, fault.New(fault.Invalid, "%q is neither pass nor fail", text)
}

func completeVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "complete [CARD...] [RESULT]",
		Short: "Mark cards done: finish --done for a run's holder, move done for a person",
		Example: `  board complete t_3f9a "Rounded once, at the end"
  board complete t_3f9a t_77c0 --result "Shipped together"`,
	}
	r := a.reportFlags(cmd)
	r.Outcome = client.RunOutcomeDone
	textFlag(cmd, &r.Result, "result", "what the work produced, as `TEXT`")
	textFlag(cmd, &r.Reviewer, "reviewer", "have this `AGENT` review it, or any other with any")
	synonyms(cmd, map[string]string{"summary": "result"})
	return a.concludeVerb(cmd, r)
}

func blockVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "block [CARD...] [WHY]",
		Short:   "Stop cards: finish --blocked for a run's holder, move blocked for a manager",
		Example: `  board block t_3f9a "Which currencies do we take?" --kind missing-input`,
	}
	r := a.reportFlags(cmd)
	r.Outcome = client.RunOutcomeBlocked
	wordFlag(cmd, &r.BlockKind, "kind", "the `KIND` of block", client.AllBlockKind)
	return a.concludeVerb(cmd, r)
}

func (a *App) concludeVerb(cmd *cobra.Command, r *report) *cobra.Command {
	cmd.Flags().StringVarP(&r.file, "file", "F", "", "read the text from `FILE`")
	return a.verb(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		first, rest, err := a.takeCard(args, 1)
		if err != nil {
			return err
		}
		cards := []string{first}
		for len(rest) > 0 && isCardID(rest[0]) {
			cards, rest = append(cards, rest[0]), rest[1:]
		}
		if len(rest) > 1 || len(rest) == 1 && r.Result != nil {
			return fault.New(fault.Invalid, "give the text once, in quotes, after the cards; the form is: %s", cmd.UseLine())
		}
		r.Result = cmp.Or(r.Result, optionalArgument(rest, 0))
		input, err := r.input(ctx, a, first)
		if err != nil {
			return err
		}
		return a.eachCard(cards, func(card string) (client.Card, error) {
			input.Card = card
			return client.Conclude(ctx, c, input)
		})
	})
}

func redoVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "redo [CARD] [NOTES]",
		Short:   "Send a card that is in review into a new round",
		Example: `  board redo t_3f9a "The rounding test is missing"`,
	}
	var input client.CardRedoInput
	a.runFlag(cmd, &input.Run)
	file := cmd.Flags().StringP("file", "F", "", "read the notes from `FILE`")
	headFlag(cmd, &input.Head)
	versionFlag(cmd, &input.ExpectedVersion)
	keyFlag(cmd, &input.IdempotencyKey)
	return a.cardVerb(cmd, func(ctx context.Context, c *client.Client, card string, args []string) error {
		notes, err := a.requiredText(ctx, "what must change", optionalArgument(args, 0), *file)
		if err != nil {
			return err
		}
		input.Card, input.Notes = card, pgtext.Clean(notes)
		answer, err := client.CardRedo(ctx, c, input)
		return a.printCard(answer.CardRedo.Card, err)
	})
}
