package mcp

import (
	"cmp"
	"context"
	"time"

	"github.com/Khan/genqlient/graphql"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/cli/scalar"
	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/plaintext"
)

// The tools in this file are offered on request. Tokens and sign-in links are not among them: their
// secrets do not belong in a model's transcript.
func init() {
	mutation("card_update", "Change the given fields of a card. clear empties fields by name.", client.CardUpdate)
	mutation("cards_update", "Move, assign, label or prioritise many cards, all or none.", client.CardsUpdate)
	mutation("card_unlink", "Stop a card waiting for another.", client.CardUnlink)
	mutation("card_flags", "Set whether a card may ship now, and the capability that it needs.", client.CardFlags)
	mutation("card_reorder", "Put a card just before or after another in the queue.", client.CardReorder)
	mutation("card_redo", "As a reviewer, send the card under review into a new round with notes.", client.CardRedo)
	mutation("graph_apply", "Create cards and their dependencies at once. A node's after names other nodes or cards.", client.GraphApply)
	mutation("message_post", "Post in a team's channel. @name wakes that agent.", client.MessagePost)
	mutation("wakeup_dismiss", "Remove a wakeup that has been dealt with.", client.WakeupDismiss)
	mutation("project_create", "Create a project.", client.ProjectCreate)
	mutation("project_update", "Rename or describe a project.", client.ProjectUpdate)
	mutation("project_delete", "Delete a project and its features, leaving its cards.", client.ProjectDelete)
	mutation("feature_create", "Add a feature to a project.", client.FeatureCreate)
	mutation("feature_update", "Change a feature. To go live, its latest check must be a pass.", client.FeatureUpdate)
	mutation("feature_delete", "Delete a feature, leaving its cards.", client.FeatureDelete)
	mutation("feature_verify", "Record a person's own check of a feature.", client.FeatureVerify)
	mutation("board_create", "Create a board.", client.BoardCreate)
	mutation("board_update", "Change a board's name, team or defaults.", client.BoardUpdate)
	mutation("board_pause", "Stop lanes from claiming on a board.", client.BoardPause)
	mutation("board_resume", "Let lanes claim on a paused board again.", client.BoardResume)
	mutation("member_create", "Add a person or a bot to the roster.", client.MemberCreate)
	mutation("member_update", "Change, rename or disable a member.", client.MemberUpdate)
	mutation("member_pause", "Stop cards being claimed for an agent.", client.MemberPause)
	mutation("member_resume", "End an agent's pause.", client.MemberResume)
	mutation("team_create", "Create a team.", client.TeamCreate)
	mutation("team_update", "Rename a team.", client.TeamUpdate)
	mutation("team_delete", "Delete a team that has no members and no boards.", client.TeamDelete)
	register("card_finish", "End your run with any outcome, such as failed or partial.", extra,
		func(ctx context.Context, c *client.Client, input client.CardFinishInput) (string, error) {
			return written(client.CardFinish(ctx, c, input))
		})

	query("whoami", "Say who you are on the board.", client.Me)
	query("boards_list", "List the boards that you can see.", client.BoardList)
	query("member_list", "List the people and bots on the roster.", client.MemberList)
	query("team_list", "List the teams and their members.", client.TeamList)
	query("project_list", "List the projects.", client.ProjectList)
	register("project_show", "Show a project's features and their progress.", reads|extra, showProject)
	register("card_context", "Get the brief that a card's next run would get.", reads|extra, cardContext)
	register("card_log", "Get the beginning and the end of a run's output.", reads|extra, cardLog)
	register("message_list", "List a team channel's posts, newest first.", reads|extra, listMessages)
	register("wakeup_list", "List pending reasons to wake.", reads|extra, listWakeups)
	register("board_doctor", "List the cards that will not move by themselves, and what to do.", reads|extra, listStuckCards)
	register("board_stats", "Get figures for completed cards.", reads|extra, stats)
	register("board_spend", "Add up the tokens and cost of runs.", reads|extra, spend)
}

// mutation offers an operation as it is: its input as the arguments, and its answer as JSON.
func mutation[Input, Answer any](name, description string, operation func(context.Context, graphql.Client, Input) (*Answer, error)) {
	register(name, description, extra, func(ctx context.Context, c *client.Client, input Input) (string, error) {
		return asJSON(operation(ctx, c, input))
	})
}

// query is mutation for a read that takes no arguments.
func query[Answer any](name, description string, operation func(context.Context, graphql.Client) (*Answer, error)) {
	register(name, description, reads|extra, func(ctx context.Context, c *client.Client, _ struct{}) (string, error) {
		return asJSON(operation(ctx, c))
	})
}

func asJSON[Answer any](answer *Answer, err error) (string, error) {
	if err != nil {
		return "", err
	}
	line, err := display.JSON(answer)
	return string(line), err
}

func showProject(ctx context.Context, c *client.Client, args struct {
	Project string `json:"project"`
}) (string, error) {
	return asJSON(client.ProjectShow(ctx, c, args.Project))
}

func cardContext(ctx context.Context, c *client.Client, args struct {
	Card string `json:"card"`
}) (string, error) {
	answer, err := client.CardContext(ctx, c, args.Card)
	return client.Value(answer.Card).Context, err
}

func cardLog(ctx context.Context, c *client.Client, args struct {
	Card string `json:"card"`
	Run  string `json:"run,omitempty" jsonschema:"Default: the latest"`
}) (string, error) {
	run, err := client.FindRun(ctx, c, args.Card, args.Run)
	if err != nil || run == "" {
		return "The card has not run yet.", err
	}
	answer, err := client.RunLog(ctx, c, run, nil)
	return plaintext.CutMiddle(display.Log(client.Value(answer.Run).Log.Text), pageBytes), err
}

func jsonLine[Row any](row Row) string {
	line, _ := asJSON(&row, nil) // It was read from JSON.
	return line
}

func listMessages(ctx context.Context, c *client.Client, args struct {
	Team   string  `json:"team"`
	Cursor *string `json:"cursor"`
}) (string, error) {
	return page(defaultRows, jsonLine, func(first int) ([]client.Message, client.PageInfo, error) {
		answer, err := client.MessageList(ctx, c, args.Team, first, args.Cursor)
		messages := client.Value(answer.Team).Messages
		return messages.Nodes, messages.PageInfo, err
	})
}

func listWakeups(ctx context.Context, c *client.Client, args struct {
	Agent  *string `json:"agent"`
	Cursor *string `json:"cursor"`
}) (string, error) {
	return page(defaultRows, jsonLine, func(first int) ([]client.Wakeup, client.PageInfo, error) {
		answer, err := client.WakeupList(ctx, c, args.Agent, first, args.Cursor)
		return answer.Wakeups.Nodes, answer.Wakeups.PageInfo, err
	})
}

func listStuckCards(ctx context.Context, c *client.Client, args struct {
	Board *string `json:"board"`
}) (string, error) {
	return asJSON(client.StuckCards(ctx, c, args.Board, defaultRows))
}

// past reads a time that may be left out.
func past(text string) (*time.Time, error) {
	if text == "" {
		return nil, nil //nolint:nilnil // It was left out.
	}
	at, err := scalar.Past(text, time.Now())
	return &at, err
}

func stats(ctx context.Context, c *client.Client, args struct {
	Board    *string            `json:"board"`
	Since    string             `json:"since,omitempty" jsonschema:"A time, or how long ago. Default: 30d"`
	By       *client.StatsGroup `json:"by"`
	TimeZone *string            `json:"time_zone" jsonschema:"For days. Default: UTC"`
}) (string, error) {
	since, err := past(args.Since)
	if err != nil {
		return "", err
	}
	return asJSON(client.Stats(ctx, c, args.Board, since, args.By, args.TimeZone))
}

func spend(ctx context.Context, c *client.Client, args struct {
	Board    *string            `json:"board"`
	Since    string             `json:"since,omitempty" jsonschema:"A time, or how long ago. Default: 30d"`
	Until    string             `json:"until,omitempty"`
	By       *client.SpendGroup `json:"by"`
	TimeZone *string            `json:"time_zone" jsonschema:"For days. Default: UTC"`
}) (string, error) {
	since, sinceErr := past(args.Since)
	until, err := past(args.Until)
	if err := cmp.Or(sinceErr, err); err != nil {
		return "", err
	}
	return asJSON(client.Spend(ctx, c, since, until, args.Board, args.TimeZone, args.By))
}
