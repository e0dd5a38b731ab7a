package usage

import (
	"errors"
	"maps"
	"path"
	"slices"
	"strings"
)

// Price is in US dollars for a million tokens.
type Price struct {
	Input  *float64 `json:"input"`
	Output *float64 `json:"output"`
	// Cached is for input that was read from a cache. Default: as Input.
	Cached *float64 `json:"cached"`
}

// Check finds what is wrong with a price.
func (p *Price) Check() error {
	if p.Cached == nil {
		p.Cached = p.Input
	}
	if p.Input == nil || p.Output == nil {
		return errors.New("a price needs input and output, each in dollars for a million tokens")
	} else if min(*p.Input, *p.Output, *p.Cached) < 0 || max(*p.Input, *p.Output, *p.Cached) > 100_000 {
		return errors.New("a price must be from 0 to 100000")
	}
	return nil
}

// Prices has a checked price for each model's name, in lower case. A * in one stands for any text.
type Prices map[string]Price

// of finds the price with the longest name that fits.
func (prices Prices) of(model string) (Price, bool) {
	names := slices.SortedFunc(maps.Keys(prices), func(a, b string) int {
		return 2*(len(strings.ReplaceAll(b, "*", ""))-len(strings.ReplaceAll(a, "*", ""))) + strings.Compare(a, b)
	})
	// A model's name may hold a slash or brackets, which mean something to Match.
	plain := strings.NewReplacer("/", "|", "[", "(", "]", ")").Replace
	for _, name := range names {
		if fits, _ := path.Match(plain(name), plain(strings.ToLower(model))); fits {
			return prices[name], true
		}
	}
	return Price{}, false
}

// Priced adds an estimate to totals whose program has told no cost yet.
func (prices Prices) Priced(t Totals, model string) Totals {
	if t.Cost > 0 || t.Tokens == 0 {
		return t
	}
	if p, known := prices.of(model); known {
		output := min(max(t.Output, 0), t.Tokens)
		cached := min(max(t.Cached, 0), t.Tokens-output)
		t.Cost = (float64(t.Tokens-output-cached)**p.Input + float64(cached)**p.Cached + float64(output)**p.Output) / 1e6
		t.Estimated = true
	}
	return t
}
