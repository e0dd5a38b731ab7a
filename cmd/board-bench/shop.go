package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

// shop is a small board, with `board up` running in a repository of that name. The repository has one file, count.
type shop struct {
	*board
	home  string
	fleet *exec.Cmd
	said  bytes.Buffer // by the fleet
}

// startShop returns once the repo of this board.yaml is ready.
func (b *bench) startShop(ctx context.Context, file string) (*shop, error) {
	on, err := startBoard(ctx, b.binary, 100)
	if err != nil {
		return nil, err
	}
	s := &shop{board: on}
	if err := s.open(ctx, b.binary, file); err != nil {
		return nil, s.stop(err)
	}
	return s, nil
}

func (s *shop) open(ctx context.Context, binary, file string) (err error) {
	if binary, err = filepath.Abs(binary); err != nil {
		return err
	}
	if s.home, err = os.MkdirTemp("", "board-bench-"); err != nil {
		return err
	}
	const begin = `git init -q -b main; echo 0 > count; git add count; git -c user.name=Bench -c user.email=bench@example.com commit -qm Begin`
	dir := filepath.Join(s.home, "shop")
	if err := errors.Join(os.Mkdir(dir, 0o700), os.WriteFile(filepath.Join(dir, "board.yaml"), []byte(file), 0o600), s.shell(ctx, begin).Run()); err != nil {
		return err
	}
	fleet := s.shell(ctx, `exec "$0" up`, binary)
	fleet.Stderr = &s.said
	if err := fleet.Start(); err != nil {
		return err
	}
	s.fleet = fleet
	return s.await(ctx, 5*time.Minute, `SELECT EXISTS (SELECT FROM repos WHERE state = 'ready')`)
}

// shell is a script to run in the repository, as the board's owner.
func (s *shop) shell(ctx context.Context, script string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "sh", append([]string{"-ec", script}, args...)...) //nolint:gosec // the measures' own scripts
	cmd.Dir, cmd.Stderr = filepath.Join(s.home, "shop"), os.Stderr
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.home, "BOARD_URL=" + s.url, "BOARD_TOKEN=" + s.owner}
	return cmd
}

// createIn makes a card in the repo, and returns its id.
func (s *shop) createIn(ctx context.Context, input variables) (string, error) {
	var answer struct {
		CardCreate struct{ Card struct{ ID string } }
	}
	input["repo"] = "shop"
	err := s.graphql(ctx, s.owner, `mutation ($input: CardCreateInput!) { cardCreate(input: $input) { card { id } } }`, variables{"input": input}, &answer)
	return answer.CardCreate.Card.ID, err
}

// stop ends everything. If the measure has failed, it adds the fleet's last words to the error.
func (s *shop) stop(failure error) error {
	if s.fleet != nil {
		_ = s.fleet.Process.Signal(syscall.SIGTERM) // If it has ended, the measure has failed for that.
		_ = s.fleet.Wait()                          // It was told to stop.
	}
	if said := s.said.Bytes(); failure != nil {
		failure = fmt.Errorf("%w\n%s", failure, said[max(0, len(said)-2000):])
	}
	return errors.Join(failure, s.board.stop(), os.RemoveAll(s.home))
}

// await returns once a query answers true.
func (s *shop) await(ctx context.Context, limit time.Duration, query string) error {
	for late := after(limit); !late(); time.Sleep(100 * time.Millisecond) {
		var met bool
		if err := s.database.QueryRow(ctx, query).Scan(&met); err != nil || met {
			return err
		}
	}
	return fmt.Errorf("after %s, this was still not true: %s", limit, query)
}
