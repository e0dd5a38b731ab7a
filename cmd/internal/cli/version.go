package cli

import (
	"context"
	"runtime"

	"github.com/spf13/cobra"
)

func init() { register(groupConnect, versionVerb) }

func versionVerb(a *App) *cobra.Command {
	return a.localVerb(&cobra.Command{
		Use:     "version",
		Short:   "Print this program's version",
		Example: "  board version",
	}, func(context.Context, []string) error {
		return a.print(map[string]string{"version": a.Version, "go": runtime.Version()}, "board "+a.Version)
	})
}
