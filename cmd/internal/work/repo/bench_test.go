package repo_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"agentboard/cmd/internal/work/repo"
)

func BenchmarkWorkspaceAgainstGitWorktree(b *testing.B) {
	dir := b.TempDir()
	git := func(args ...string) {
		b.Helper()
		cmd := exec.CommandContext(b.Context(), "git", append([]string{"-c", "user.name=Person", "-c", "user.email=person@example.com", "-c", "gc.auto=0"}, args...)...)
		if cmd.Dir = filepath.Join(dir, "shop"); cmd.Run() != nil {
			b.Fatalf("git %q failed", args)
		}
	}
	for i := range 20_000 {
		path := filepath.Join(dir, "shop", fmt.Sprint(i/50), fmt.Sprint(i))
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, bytes.Repeat(fmt.Appendln(nil, "line of", i), 200), 0o600)); err != nil {
			b.Fatal(err)
		}
	}
	git("init", "-q", "-b", "main")
	git("add", "--all")
	git("commit", "-q", "-m", "Fill it")
	git("gc", "-q")
	shop, err := repo.Open(b.Context(), repo.Spec{Name: "shop", Path: filepath.Join(dir, "shop"), Base: "main"}, dir, os.Environ())
	if err != nil {
		b.Fatal(err)
	}

	var ours, gits []float64
	for b.Loop() {
		card, began := fmt.Sprint("t_", len(ours)), time.Now()
		if _, err := shop.Workspace(repo.Shell{}, card, "Title", "ada", nil).Enter(b.Context(), nil); err != nil {
			b.Fatal(err)
		}
		ours, began = append(ours, time.Since(began).Seconds()), time.Now()
		git("worktree", "add", "-q", "-b", card, filepath.Join(dir, card))
		gits = append(gits, time.Since(began).Seconds())
	}
	slices.Sort(ours)
	slices.Sort(gits)
	b.ReportMetric(ours[len(ours)/2], "s/workspace")
	b.ReportMetric(gits[len(gits)/2], "s/worktree")
	b.ReportMetric(ours[len(ours)/2]/gits[len(gits)/2], "ratio")
}
