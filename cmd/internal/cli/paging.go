package cli

import (
	"math"

	"github.com/spf13/cobra"

	"agentboard/cmd/internal/client"
	"agentboard/store/fault"
)

// paging holds the flags that limit a list and fetch the rest of it.
type paging struct {
	limit  int
	all    bool
	cursor string
}

func pagingFlags(cmd *cobra.Command, limit int) *paging {
	p := &paging{}
	cmd.Flags().IntVarP(&p.limit, "limit", "L", limit, "print at most `N`")
	cmd.Flags().BoolVar(&p.all, "all", false, "print them all, however many")
	cmd.Flags().StringVar(&p.cursor, "cursor", "", "go on from the `CURSOR` at which the last list stopped")
	cmd.MarkFlagsMutuallyExclusive("limit", "all")
	return p
}

// printPages reads as many rows as the flags allow, shows them, and says how to get any others.
func printPages[T any](a *App, p *paging, show func(*App, []T) error, read func(first int, after *string) ([]T, client.PageInfo, error)) error {
	limit := p.limit
	if p.all {
		limit = math.MaxInt
	}
	if limit < 1 {
		return fault.New(fault.Invalid, "--limit must be at least 1; --all prints everything")
	}
	rows, rest, err := client.Pages(limit, p.cursor, read)
	if err != nil {
		return err
	}
	if err := show(a, rows); err != nil {
		return err
	}
	if rest != "" {
		a.note("There are more than these %d. For the rest add --all, or for the next page: --cursor %s", len(rows), rest)
	}
	return nil
}
