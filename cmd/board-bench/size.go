package main

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	sizeWarmUp  = 20
	sizeSamples = 100
)

// sample does whatever it must on a board, and returns how long the measured part took.
type sample func(ctx context.Context, on *board) (time.Duration, error)

func reading(query string, with variables) sample {
	return func(ctx context.Context, on *board) (time.Duration, error) {
		began := time.Now()
		err := on.graphql(ctx, on.owner, query, with, nil)
		return time.Since(began), err
	}
}

// claiming first gives the agent a card of the last priority, so that it always has one.
func claiming(agent string) sample {
	tokens := map[*board]string{}
	return func(ctx context.Context, on *board) (took time.Duration, err error) {
		if tokens[on] == "" {
			if tokens[on], err = on.token(ctx, agent); err != nil {
				return 0, err
			}
		}
		if _, err := on.create(ctx, agent, 5); err != nil {
			return 0, err
		}
		began := time.Now()
		c, err := on.claim(ctx, tokens[on], 0)
		if took = time.Since(began); err != nil {
			return 0, err
		}
		return took, on.finish(ctx, tokens[on], c)
	}
}

const (
	showQuery = `{ card(id: "t_c4ca4238a0b923") { id title body status assignee { name } waitingOn { text }
		dependsOn { nodes { id title } } dependents { nodes { id title } }
		comments { nodes { body author { name } } } events { nodes { kind at } } runs { nodes { outcome summary } } } }`
	searchQuery = `query ($q: String) { cards(filter: {q: $q}) { nodes { id title status assignee { name } } } }`
)

func snapshotVariables() variables {
	with := variables{"board": "main", "first": 20, "archived": false}
	for _, status := range []string{"TRIAGE", "TODO", "SCHEDULED", "READY", "RUNNING", "REVIEW", "BLOCKED", "DONE"} {
		with[status] = variables{"status": []string{status}}
	}
	return with
}

// size compares the large board with one of a hundredth its size. The two take turns, so that noise falls on both.
func (b *bench) size(ctx context.Context) (err error) {
	pages, err := readPages(b.checkout)
	if err != nil {
		return err
	}
	boardPage, boardErr := pages.query("Snapshot")
	projectsPage, projectsErr := pages.query("Projects")
	if err := errors.Join(boardErr, projectsErr); err != nil {
		return err
	}
	small, err := startBoard(ctx, b.binary, b.cards/100, anyRate)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, small.stop()) }()
	for _, on := range []*board{small, b.large} {
		if _, err := on.addAgent(ctx, "last"); err != nil {
			return err
		}
	}

	for _, m := range []struct {
		name   string
		target float64
		take   sample
	}{
		{"Show a card", 1.5, reading(showQuery, nil)},
		{"Search for a rare word", 1.5, reading(searchQuery, variables{"q": "needle"})},
		{"Search for a word in half the cards", 5, reading(searchQuery, variables{"q": "common"})},
		{"The Board page's query", 1.5, reading(boardPage, snapshotVariables())},
		{"The Projects page's query", 1.5, reading(projectsPage, nil)},
		{"Claim", 1.5, claiming("agent7")},
		{"Claim an agent's only card, which is last", 1.5, claiming("last")},
	} {
		times := map[*board][]time.Duration{}
		for i := range 2 * (sizeWarmUp + sizeSamples) {
			on := []*board{small, b.large}[i%2]
			took, err := m.take(ctx, on)
			if err != nil {
				return fmt.Errorf("%s: %w", m.name, err)
			}
			times[on] = append(times[on], took)
		}
		onLarge, onSmall := median(times[b.large][sizeWarmUp:]), median(times[small][sizeWarmUp:])
		b.atMost(m.name+": large ÷ small", fmt.Sprintf("%.1f ms, %.1f ms", onLarge, onSmall), onLarge/onSmall, m.target, "×")
	}
	return nil
}
