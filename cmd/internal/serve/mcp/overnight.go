package mcp

import (
	"context"
	"time"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/client"
)

func init() {
	query("cap_list", "List the caps in dollars, and what each has counted.", client.CapList)
	mutation("cap_set", "As a person, set or change a cap in dollars.", client.CapSet)
	mutation("cap_delete", "As a person, remove a cap.", client.CapDelete)
	query("schedule_list", "List the recurring cards.", client.ScheduleList)
	mutation("schedule_create", "Set up a card that recurs at the times of a cron expression.", client.ScheduleCreate)
	mutation("schedule_update", "Change, pause or resume a recurring card.", client.ScheduleUpdate)
	mutation("schedule_run", "Make a recurring card's next card now.", client.ScheduleRun)
	mutation("schedule_delete", "End a recurring card.", client.ScheduleDelete)
	register("digest", "Say what happened since a time, by default in the last 12 hours.", reads|extra, digest)
}

type digestArgs struct {
	Since *time.Time `json:"since"`
	Board *string    `json:"board"`
}

func digest(ctx context.Context, c *client.Client, args digestArgs) (string, error) {
	answer, err := client.DigestGet(ctx, c, args.Since, args.Board, new(10))
	return display.Digest(answer.Digest, 200, ""), err
}
