package cli

import (
	"context"

	"github.com/spf13/cobra"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/cli/document"
	"agentboard/cmd/internal/cli/scalar"
	"agentboard/cmd/internal/client"
)

func init() { register(groupCards, createVerb, editVerb) }

// cardFields is the flags that create and edit share.
type cardFields struct {
	client.CardUpdateInput
	bodyFile, contractFile string
}

func cardFieldFlags(cmd *cobra.Command) *cardFields {
	f := &cardFields{}
	textFlag(cmd, &f.Body, "body", "the details, as Markdown `TEXT`, or - for standard input")
	cmd.Flags().StringVarP(&f.bodyFile, "body-file", "F", "", "read the body from `FILE`")
	cmd.Flags().StringVar(&f.contractFile, "contract", "", "a YAML or JSON `FILE` of objective, returns, budget, scope and verification")
	textFlag(cmd, &f.Project, "project", "the `PROJECT` that it belongs to")
	textFlag(cmd, &f.Feature, "feature", "the project's `FEATURE` that it belongs to")
	wordFlag(cmd, &f.Kind, "kind", "its `KIND`", client.AllCardKind)
	wordFlag(cmd, &f.Work, "type", "the type of `WORK`", client.AllWorkType)
	textFlag(cmd, &f.Needs, "needs", "a `CAPABILITY` that the assignee must have")
	textFlag(cmd, &f.Repo, "repo", "the `REPO` that the work is in")
	textFlag(cmd, &f.Model, "model", "the `MODEL` that a coding agent is to use, in place of its own")
	numberFlag(cmd, &f.Priority, "priority", "`N` from 1, which runs first, to 5")
	timeFlag(cmd, &f.ScheduledFor, "at", "not before this `TIME`, such as 2h, \"tomorrow 9am\" or 2027-01-31T09:00Z", scalar.Future)
	numberFlag(cmd, &f.FailureLimit, "failure-limit", "block it after `N` failures")
	boolFlag(cmd, &f.AutoDispatch, "auto-dispatch", "whether lanes may take it; with =false it must be claimed by id")
	keyFlag(cmd, &f.IdempotencyKey)
	synonyms(cmd, map[string]string{"assignee": "to", "work": "type", "depends-on": "after"})
	return f
}

func (f *cardFields) readFiles(ctx context.Context, a *App) (err error) {
	if f.Body, err = a.longText(ctx, f.Body, f.bodyFile); err != nil || f.contractFile == "" {
		return err
	}
	content, err := a.read(ctx, f.contractFile)
	if err != nil {
		return err
	}
	f.Contract, err = document.Contract(inputName(f.contractFile), content)
	return err
}

func createVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "create TITLE",
		Short: "Add a card",
		Long: `Add a card. In a pipe this prints only the new card's id.

Run inside a registered repo, it names that repo; --repo "" gives the card none.
During a run, the card takes that run's repo, project, feature and board, unless it names its own.`,
		Example: `  board create "Fix the cart total" --to any --project shop --priority 2
  spec=$(board create "Specify refunds" --to ada --body-file refunds.md)
  board create "Build refunds" --to ada --after "$spec" --contract contract.yaml`,
	}
	newCard, upload := a.newCardFlags(cmd), a.attachFlag(cmd)
	return a.verb(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		input, err := newCard(ctx, c, args[0])
		if err != nil {
			return err
		}
		if input.Uploads, err = upload(ctx, c, input.IdempotencyKey); err != nil {
			return err
		}
		answer, err := client.CardCreate(ctx, c, input)
		return a.printNewCard(&answer.CardCreate.Card, err)
	})
}

func (a *App) printNewCard(card *client.Card, err error) error {
	if err != nil {
		return err
	}
	if card.Assignee == nil && !card.AnyAgent {
		a.note("It has no assignee, so it does not start by itself. To give it to any agent: board assign %s any", card.Id)
	}
	if a.Columns == 0 {
		return a.print(card, card.Id)
	}
	return a.print(card, display.CardLine(card.CardSummary))
}

// newCardFlags adds the flags of a new card, and returns a function that builds the input from them.
func (a *App) newCardFlags(cmd *cobra.Command) func(ctx context.Context, c *client.Client, title string) (client.CardCreateInput, error) {
	var input client.CardCreateInput
	f := cardFieldFlags(cmd)
	textFlag(cmd, &input.Assignee, "to", "the `AGENT` who is to do it, or any for the first coding agent that fits")
	textFlag(cmd, &input.Board, "board", "the `BOARD` to put it on (default main)")
	listFlag(cmd, &input.Deps, "after", "wait for this `CARD`; may be repeated")
	textFlag(cmd, &input.Parent, "parent", "the `CARD` that it is a part of, and does not wait for")
	listFlag(cmd, &input.Labels, "label", "give it this `LABEL`; may be repeated")
	textFlag(cmd, &input.Flow, "flow", "the `FLOW` that it follows, in place of the board's")
	boolFlag(cmd, &input.ShipNow, "ship-now", "the result may ship without waiting")
	var usd *float64
	optionalFlag(cmd, &usd, "usd", "the most that it may cost: a `SUM` in US dollars", scalar.Decimal)
	triage := cmd.Flags().Bool("triage", false, "leave it in triage, for a manager to accept")
	hold := cmd.Flags().Bool("hold", false, "hold it until a person approves it with unblock")
	park := cmd.Flags().Bool("park", false, "park it until someone moves it")
	cmd.MarkFlagsMutuallyExclusive("triage", "hold", "park")

	return func(ctx context.Context, c *client.Client, title string) (client.CardCreateInput, error) {
		if err := f.readFiles(ctx, a); err != nil {
			return input, err
		}
		input.Title, input.Body, input.Contract, input.Model = title, f.Body, f.Contract, f.Model
		input.Project, input.Feature, input.Kind, input.Work = f.Project, f.Feature, f.Kind, f.Work
		input.Needs, input.Priority, input.ScheduledFor = f.Needs, f.Priority, f.ScheduledFor
		input.FailureLimit, input.AutoDispatch, input.IdempotencyKey = f.FailureLimit, f.AutoDispatch, f.IdempotencyKey
		if usd != nil {
			contract := client.Value(input.Contract)
			budget := client.Value(contract.Budget)
			budget.Usd, contract.Budget, input.Contract = usd, &budget, &contract
		}
		var err error
		if input.Repo, err = a.givenOrMarkedRepo(ctx, c, f.Repo); err != nil {
			return input, err
		}
		switch {
		case *triage:
			input.Status = new(client.CardStatusTriage)
		case *hold:
			input.Status = new(client.CardStatusBlocked)
		case *park:
			input.Status = new(client.CardStatusScheduled)
		}
		return input, nil
	}
}

func editVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "edit [CARD]",
		Short: "Change the fields given, and no others",
		Example: `  board edit t_3f9a --title "Fix the cart total in euros" --priority 1
  board edit t_3f9a --body-file notes.md --if-version 4
  board edit t_3f9a --clear repo,at`,
	}
	f := cardFieldFlags(cmd)
	textFlag(cmd, &f.Title, "title", "a new `TITLE`")
	versionFlag(cmd, &f.ExpectedVersion)
	clearFlag(cmd, &f.Clear, map[string]string{
		"body": "body", "type": "work", "needs": "needs", "repo": "repo", "project": "project", "feature": "feature",
		"at": "scheduledFor", "failure-limit": "failureLimit", "auto-dispatch": "autoDispatch", "model": "model",
	})
	requireChange(cmd)
	return a.cardVerb(cmd, func(ctx context.Context, c *client.Client, card string, _ []string) error {
		if err := f.readFiles(ctx, a); err != nil {
			return err
		}
		if err := a.noteUnregistered(ctx, c, f.Repo); err != nil {
			return err
		}
		f.Card = card
		answer, err := client.CardUpdate(ctx, c, f.CardUpdateInput)
		return a.printCard(answer.CardUpdate.Card, err)
	})
}
