package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/client/connect"
	"agentboard/cmd/internal/work/fleet"
)

// withSandboxReport makes a command print what the sandbox can reach, if asked is set, instead of its usual work.
// That report needs no board.
func (a *App) withSandboxReport(asked *bool, cmd *cobra.Command) *cobra.Command {
	usual := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *asked {
			return a.showReaches(cmd.Context())
		}
		return usual(cmd, args)
	}
	return cmd
}

func (a *App) showReaches(ctx context.Context) (err error) {
	target, _ := connect.Choose(connect.Options{LookupEnv: a.LookupEnv}) // With no board yet, its address is left out.
	f := fleet.Fleet{Environ: os.Environ(), Token: target.Token}
	if f.File, err = fleet.Load(""); err != nil {
		return err
	}
	if err := f.File.CheckSandbox(func(string, ...any) {}); err != nil {
		return err
	}
	reaches, err := f.Reaches(ctx, target.URL)
	if err != nil {
		return err
	}
	var text strings.Builder
	for _, r := range reaches {
		if r.Kind == "agent" {
			fmt.Fprintf(&text, "The workers of %s\n", display.Line(r.Name))
		} else {
			fmt.Fprintf(&text, "The setup and checks of %s, and its workers beside their own\n", display.Line(r.Name))
		}
		if r.Off {
			text.WriteString("  The sandbox is off: all of your files and logins, and every host and local service.\n\n")
			continue
		}
		writeList(&text, "Write", append([]string{"a home and a /tmp of their own"}, r.Writable...), 1)
		writeList(&text, "Read", append([]string{"the system's folders"}, r.Readable...), 1)
		writeList(&text, "Variables", r.Variables, 4)
		writeList(&text, "Network", r.Network, 3)
		text.WriteString("\n")
	}
	return a.print(reaches, strings.TrimSpace(text.String()))
}

// writeList writes items under a label, a few to a line.
func writeList(text *strings.Builder, label string, items []string, perLine int) {
	for line := range slices.Chunk(items, perLine) {
		fmt.Fprintf(text, "  %-10s %s\n", label, display.Line(strings.Join(line, ", ")))
		label = ""
	}
}
