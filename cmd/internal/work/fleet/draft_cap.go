package fleet

import (
	"context"
	"fmt"
	"slices"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/client"
)

// DefaultCapUSD is the daily cap on everything that `board init` writes.
const DefaultCapUSD = 50

var draftCaps = fmt.Sprintf(`
# All work stops for the day when it has cost this many US dollars.
caps:
  - {usd: %d, per: day}
`, DefaultCapUSD)

// guessedCaps are the caps of a `board up` with no file. A guess changes no cap that the board has, and does not keep
// someone who cannot set one from starting.
func (r roster) guessedCaps(ctx context.Context, reader *client.Client) ([]Cap, error) {
	all, err := client.CapList(ctx, reader)
	if err != nil {
		return nil, err
	}
	// These came from a file that has gone. Each stays as it is, if the board still has it.
	kept := slices.DeleteFunc(slices.Clone(r.state.Orders[r.File.Path].Caps), func(c Cap) bool { return c.among(all.Caps) < 0 })
	if at := (Cap{}).among(all.Caps); at >= 0 {
		r.Say("There is a cap of %s.", display.CapLine(all.Caps[at]))
		return kept, nil
	} else if r.me.Runtime != "human" {
		r.Say("There is no daily cap on everything. A person sets one with `board cap set --usd %d --per day`.", DefaultCapUSD)
		return kept, nil
	}
	return append(kept, r.File.Caps...), nil
}
