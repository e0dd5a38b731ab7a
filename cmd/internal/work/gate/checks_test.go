package gate_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"agentboard/cmd/internal/work/gate"
)

func TestAnOlderFailureDoesNotReplaceALaterPass(t *testing.T) {
	r := newRig(t, options{check: "test ! -e ~/down", script: "git checkout -qb change; touch new; save New; git checkout -q main"})
	base, err := r.gate.Repo().Sync(t.Context())
	r.check(err)
	_, err = r.gate.Repo().Store.Run(t.Context(), "fetch", "--quiet", r.base, "change")
	r.check(err)
	commit := r.person("git rev-parse change")
	passes := func(again bool, p gate.Progress) bool {
		results, err := r.gate.Judge(t.Context(), commit, base, again, p)
		r.check(err)
		return results.Failed() == nil
	}

	// A service is down for the first judge. While that one tries the base, a second finds the service back.
	r.at(r.home, "touch down")
	secondJudge := sync.OnceFunc(func() {
		r.at(r.home, "rm down")
		r.want("that it passes for the second", passes(true, gate.Progress{}), true)
		r.at(r.home, "touch down")
	})
	r.want("that it passes for the first", passes(false, gate.Progress{Note: func(format string, _ ...any) {
		if strings.HasPrefix(format, "On the base") {
			secondJudge()
		}
	}}), false)
	r.want("that the pass is remembered", passes(false, gate.Progress{}), true)
}

func TestTroubleWhileTheSetupFailsHoldsUpNoMend(t *testing.T) {
	r := newRig(t, options{})
	r.spec.Setup = "false"
	r.restart()
	preflight, stop := context.WithCancel(t.Context())
	go func() {
		r.gate.AwaitTried(preflight)
		stop()
	}()
	r.gate.KeepReady(preflight, r.agent)

	r.gate.Troubled(errors.New("the remote was away for a moment"))
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
	defer cancel()
	r.check(r.gate.AwaitInReach(ctx))
	ready, _ := r.gate.Ready()
	r.want("that agents may work", ready, false)
}
