package cli

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/client"
)

func init() { register(groupFollow, watchVerb, tailVerb) }

// watcher follows the events that its flags select.
type watcher struct {
	board, card, since string
	kinds              []string
	count              int
	cursor             cursorFile
}

// errEnough ends a watch that has had its count of events.
var errEnough = errors.New("enough events")

func watcherFlags(cmd *cobra.Command) *watcher {
	w := &watcher{}
	listFlag(cmd, &w.kinds, "kind", "only events of this `KIND`, such as finished, blocked or gave_up; may be repeated")
	cmd.Flags().StringVar(&w.since, "since", "", "start after this `CURSOR` rather than now; 0 replays history")
	cmd.Flags().IntVar(&w.count, "count", 0, "exit after `N` events")
	return w
}

func watchVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "watch",
		Short: "Print each event as a line of JSON, or hand it to a command",
		Long: `Print each event as a line of JSON, in order and once each, through any outage.

With --exec, each event goes to a shell command on its standard input instead. The place in the feed
is remembered, so the same watch started later hands over what it missed. A command that keeps
failing ends the watch, and gets the same event first next time.`,
		Example: `  board watch --board main
  board watch --kind blocked,gave_up --exec 'jq -r .card.title | mail -s "A card is stuck" me'`,
	}
	w := watcherFlags(cmd)
	cmd.Flags().StringVar(&w.board, "board", "", "only this `BOARD`")
	cmd.Flags().StringVar(&w.card, "card", "", "only this `CARD`")
	command := cmd.Flags().String("exec", "", "run this shell `COMMAND` for each event")
	cmd.Flags().StringVar(&w.cursor.path, "cursor-file", "", "remember the place in this `FILE`")
	return a.verb(cmd, func(ctx context.Context, c *client.Client, _ []string) (err error) {
		if *command != "" && w.cursor.path == "" {
			identity := append([]string{c.URL(), a.env("SB_ORG_DB_URL"), w.board, w.card, *command}, w.kinds...)
			if w.cursor.path, err = defaultCursorFile(ctx, c, identity); err != nil {
				return err
			}
		}
		return w.follow(ctx, a, c, func(event *client.Change) error {
			line, err := display.JSON(event)
			if err != nil {
				return err
			}
			if *command != "" {
				return a.execForEvent(ctx, *command, event, line)
			}
			_, err = a.Out.Write(line)
			return err
		})
	})
}

func tailVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tail [CARD]",
		Short: "Follow events in words: one card's, or everyone's",
		Example: `  board tail t_3f9a
  board tail --kind finished`,
	}
	w := watcherFlags(cmd)
	cmd.Flags().StringVar(&w.board, "board", "", "only this `BOARD`")
	return a.verb(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		w.card = client.Value(optionalArgument(args, 0))
		return w.follow(ctx, a, c, func(event *client.Change) error {
			if a.json {
				return a.printJSON(event)
			}
			line := display.EventLine(event.Event)
			if w.card == "" && event.Card != nil {
				line += " (" + display.Line(event.Card.Title) + ")"
			}
			_, err := io.WriteString(a.Out, line+"\n")
			return err
		})
	})
}

func (w *watcher) follow(ctx context.Context, a *App, c *client.Client, handle func(*client.Change) error) (err error) {
	if w.card != "" {
		answer, err := client.CardGet(ctx, c, w.card)
		if err != nil {
			return err
		}
		w.card = answer.Card.Id
	}
	if w.since == "" {
		if w.since, err = w.cursor.read(); err != nil {
			return err
		}
	}
	down := false
	feed := client.Feed{Since: w.since, Board: w.board, OnOutage: func(err error) {
		if !down {
			a.note("Waiting for the board to come back: %v", err)
		}
		down = true
	}}
	err = client.Follow(ctx, c, feed, func(page client.ChangePage) error {
		down = false
		// The cursor is saved before the first event is tried, so that a failure cannot lose that event.
		if w.since != "" && w.cursor.last == "" {
			if err := w.cursor.write(w.since); err != nil {
				return err
			}
		}
		return w.deliver(page, handle)
	})
	if errors.Is(err, errEnough) || errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

func (w *watcher) deliver(page client.ChangePage, handle func(*client.Change) error) error {
	for _, event := range page.Events {
		if !w.wants(event.Event) {
			continue
		}
		if err := handle(&event); err != nil {
			return err
		}
		if err := w.cursor.write(client.Value(event.Cursor)); err != nil {
			return err
		}
		if w.count--; w.count == 0 {
			return errEnough
		}
	}
	return w.cursor.write(page.Cursor)
}

func (w *watcher) wants(event client.Event) bool {
	if w.card != "" && w.card != client.Value(event.CardId) {
		return false
	}
	isKind := func(kind string) bool { return strings.EqualFold(strings.ReplaceAll(kind, "-", "_"), event.Kind) }
	return len(w.kinds) == 0 || slices.ContainsFunc(w.kinds, isKind)
}
