// Command board-bench measures a real server and its PostgreSQL, with fsync on, and prints ratios from the one run.
// Run it with `make bench`. It is a module of its own, so that what it compares with stays out of Board's go.mod.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"
	"time"
)

type bench struct {
	binary, checkout string
	cards            int
	window, soak     time.Duration

	large  *board
	missed int
}

type measure struct {
	name string
	run  func(*bench, context.Context) error
}

var measures = []measure{
	{"size", (*bench).size},
	{"subscribers", (*bench).subscribers},
	{"waiting", (*bench).waiting},
	{"idle", (*bench).idle},
	{"latency", (*bench).latency},
	{"throughput", (*bench).throughput},
	{"fleet", (*bench).fleet},
	{"fair", (*bench).fair},
	{"stored", (*bench).stored},
	{"rename", (*bench).rename},
	{"stack", (*bench).stack},
	{"soak", (*bench).steady},
}

func main() {
	var b bench
	var names []string
	for _, m := range measures {
		names = append(names, m.name)
	}
	flag.StringVar(&b.binary, "board", "bin/board", "the binary to measure")
	flag.StringVar(&b.checkout, "checkout", ".", "the checkout, whose pages' queries are measured")
	flag.IntVar(&b.cards, "cards", 1_000_000, "cards on the large board; the small one has a hundredth")
	flag.DurationVar(&b.window, "window", 4*time.Second, "the length of each turn of a throughput measure")
	flag.DurationVar(&b.soak, "soak", 10*time.Minute, "the length of the steady load")
	only := flag.String("only", strings.Join(names, ","), "the measures to take")
	flag.Parse()
	for name := range strings.SplitSeq(*only, ",") {
		if !slices.Contains(names, name) {
			log.Fatalf("there is no measure %q; the measures are: %s", name, strings.Join(names, ", "))
		}
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := b.run(ctx, strings.Split(*only, ","))
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func (b *bench) run(ctx context.Context, only []string) (err error) {
	if b.large, err = startBoard(ctx, b.binary, b.cards, anyRate); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.large.stop()) }()
	fmt.Println("| Measure | Figures | Result | Target | Met |\n|---|---|--:|--:|---|")
	for _, m := range measures {
		if !slices.Contains(only, m.name) {
			continue
		}
		if err := m.run(b, ctx); err != nil {
			return fmt.Errorf("%s: %w", m.name, err)
		}
	}
	if b.missed > 0 {
		return fmt.Errorf("%d targets were missed", b.missed)
	}
	return nil
}

func (b *bench) atMost(name, figures string, result, target float64, unit string) {
	b.row(name, figures, fmt.Sprintf("%.3g%s | ≤ %g%[2]s", result, unit, target), result <= target)
}

func (b *bench) atLeast(name, figures string, result, target float64) {
	b.row(name, figures, fmt.Sprintf("%.3g× | ≥ %g×", result, target), result >= target)
}

func (b *bench) row(name, figures, outcome string, met bool) {
	verdict := "yes"
	if !met {
		verdict = "**no**"
		b.missed++
	}
	fmt.Printf("| %s | %s | %s | %s |\n", name, figures, outcome, verdict)
}

// percentile is in milliseconds.
func percentile(times []time.Duration, share float64) float64 {
	sorted := slices.Sorted(slices.Values(times))
	return sorted[int(share*float64(len(sorted)-1))].Seconds() * 1000
}

func median(times []time.Duration) float64 { return percentile(times, 0.5) }
