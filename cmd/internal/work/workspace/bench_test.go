package workspace_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"agentboard/cmd/internal/work/workspace"
)

func BenchmarkWorkspaceAgainstGitWorktree(b *testing.B) {
	r := emptyRig(b)
	for i := range 20_000 {
		path := filepath.Join(r.spec.Path, fmt.Sprint(i/50), fmt.Sprint(i))
		r.check(errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, bytes.Repeat(fmt.Appendln(nil, "line of", i), 200), 0o600)))
	}
	r.person("git init -q -b main; git config gc.auto 0; save Fill; git gc -q")
	r.open()

	var ours, gits []float64
	for b.Loop() {
		id, began := fmt.Sprint("t_", len(ours)), time.Now()
		base := r.sync()
		space, err := r.repo.Open(b.Context(), workspace.Card{ID: id, Title: "Title", Agent: "ada"}, base, "")
		r.check(err)
		r.check(errors.Join(space.Update(b.Context(), base, nil), space.Close()))
		ours, began = append(ours, time.Since(began).Seconds()), time.Now()
		r.person("git worktree add -q ../" + id)
		gits = append(gits, time.Since(began).Seconds())
	}
	slices.Sort(ours)
	slices.Sort(gits)
	b.ReportMetric(ours[len(ours)/2], "s/workspace")
	b.ReportMetric(gits[len(gits)/2], "s/worktree")
	b.ReportMetric(ours[len(ours)/2]/gits[len(gits)/2], "ratio")
}
