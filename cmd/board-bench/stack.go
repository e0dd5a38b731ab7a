package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

const (
	chainLength = 15
	// Real agents and checks take minutes. These are short, so that what Board adds to them shows.
	agentScript, setupScript, checkScript = `sleep 4; n=$(cat count); echo $((n + 1)) > count`, "sleep 1", "sleep 2"
)

var stackFile = fmt.Sprintf(`
agents:
  builder: {runtime: shell, command: [sh, -ec, %q], done-on-exit: true}
repos:
  shop: {setup: %q, check: %q, reviewer: owner, land: squash, stack: true}
`, agentScript, setupScript, checkScript)

// stack compares the time until a chain is ready for review, under `board up` and in its sandbox, with that of its scripts alone.
func (b *bench) stack(ctx context.Context) (err error) {
	on, err := startBoard(ctx, b.binary, 100)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, on.stop()) }()
	home, err := os.MkdirTemp("", "board-bench-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(home)) }()
	binary, err := filepath.Abs(b.binary)
	if err != nil {
		return err
	}
	shop := filepath.Join(home, "shop")
	shell := func(script string, args ...string) *exec.Cmd {
		cmd := exec.CommandContext(ctx, "sh", append([]string{"-ec", script}, args...)...) //nolint:gosec // the scripts above
		cmd.Dir, cmd.Stderr = shop, os.Stderr
		cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "BOARD_URL=" + on.url, "BOARD_TOKEN=" + on.owner}
		return cmd
	}
	const begin = `git init -q -b main; echo 0 > count; git add count; git -c user.name=Bench -c user.email=bench@example.com commit -qm Begin`
	if err := errors.Join(os.Mkdir(shop, 0o700), os.WriteFile(filepath.Join(shop, "board.yaml"), []byte(stackFile), 0o600), shell(begin).Run()); err != nil {
		return err
	}
	stacked, err := on.buildChain(ctx, shell(`exec "$0" up`, binary))
	if err != nil {
		return err
	}
	if err := shell(`test "$(git show "$(git for-each-ref --count=1 --sort=-committerdate --format='%(refname)' refs/heads/board):count")" = "$0"`, fmt.Sprint(chainLength)).Run(); err != nil {
		return fmt.Errorf("the last card was not built on all the others: %w", err)
	}

	began := time.Now()
	for range chainLength {
		// A card is set up twice: in its workspace, and in the clean checkout of its check.
		for _, script := range []string{setupScript, agentScript, setupScript, checkScript} {
			if err := shell(script).Run(); err != nil {
				return err
			}
		}
	}
	alone := time.Since(began)
	b.atMost(fmt.Sprintf("A chain of %d until it is all in review ÷ its agents, setups and checks alone", chainLength),
		fmt.Sprintf("%.1f s, %.1f s", stacked.Seconds(), alone.Seconds()), stacked.Seconds()/alone.Seconds(), 1.3, "×")
	return nil
}

// buildChain starts a fleet, and once its repo is ready times a chain, from its first card's creation to its last one's review.
func (b *board) buildChain(ctx context.Context, fleet *exec.Cmd) (took time.Duration, err error) {
	if err := fleet.Start(); err != nil {
		return 0, err
	}
	defer func() {
		err = errors.Join(err, fleet.Process.Signal(syscall.SIGTERM))
		_ = fleet.Wait() // It was told to stop.
	}()
	if err := b.await(ctx, time.Minute, `SELECT EXISTS (SELECT FROM repos WHERE state = 'ready')`); err != nil {
		return 0, err
	}
	began, below := time.Now(), []string{}
	for i := range chainLength {
		var answer struct {
			CardCreate struct{ Card struct{ ID string } }
		}
		input := variables{"title": fmt.Sprint("Count to ", i+1), "assignee": "builder", "repo": "shop", "dependsOn": below}
		if err := b.graphql(ctx, b.owner, `mutation ($input: CardCreateInput!) { cardCreate(input: $input) { card { id } } }`, variables{"input": input}, &answer); err != nil {
			return 0, err
		}
		below = []string{answer.CardCreate.Card.ID}
	}
	err = b.await(ctx, 15*time.Minute, fmt.Sprintf(`SELECT count(*) = %d FROM card_changes WHERE state = 'review'`, chainLength))
	return time.Since(began), err
}

// await returns once a query answers true.
func (b *board) await(ctx context.Context, limit time.Duration, query string) error {
	for late := after(limit); !late(); time.Sleep(100 * time.Millisecond) {
		var met bool
		if err := b.database.QueryRow(ctx, query).Scan(&met); err != nil || met {
			return err
		}
	}
	return fmt.Errorf("after %s, this was still not true: %s", limit, query)
}
