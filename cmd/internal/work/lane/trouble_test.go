package lane_test

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"agentboard/cmd/internal/client"
)

func TestThreeNightsAsleepCostACardNothing(t *testing.T) {
	b := newRig(t)
	card := b.create("Work")
	lane := b.lane(`echo >> nights; [ "$(wc -l < nights)" -gt 3 ] || sleep 300`, "--lease", "10s", "--done-on-exit")
	for night := 1; night <= 3; night++ {
		b.until("the worker has started", func() bool { return len(b.read("nights")) == night })
		b.sleepThroughLease(lane, card)
	}
	b.untilStatus(card, client.CardStatusDone)
	b.wantRuns(card, lost, lost, lost, done)
	for _, run := range b.runs(card)[:3] {
		if client.Value(run.Trouble) != client.TroubleAsleep {
			t.Errorf("run %s has the trouble %q", run.Id, client.Value(run.Trouble))
		}
	}
}

// sleepThroughLease suspends a lane until the card's open run is lost.
func (b *rig) sleepThroughLease(lane *process, card string) {
	b.t.Helper()
	last := len(b.runs(card)) - 1
	b.check(lane.Process.Signal(syscall.SIGSTOP))
	b.until("the run is lost", func() bool { return client.Value(b.runs(card)[last].Outcome) == lost })
	b.check(lane.Process.Signal(syscall.SIGCONT))
	b.until("the failure is taken back", func() bool { return b.card(card).Failures == 0 })
}

func TestTheBreakerStopsAnAgentWhoseCommandCrashes(t *testing.T) {
	b := newRig(t)
	b.board("board", "edit", "main", "--backoff", "1h")
	cards := b.createMany(12)
	lane := b.lane(`[ -e mended ] || { echo "no such library" >&2; exit 127; }`, "--breaker", "--done-on-exit")
	lane.untilSays("ada is stopped")
	b.wantStopped(cards, "no such library")
	b.write("mended", "")
	b.board("resume", "--agent", "ada")
	b.untilDoneInOrder(cards)
}

func (b *rig) createMany(count int) (cards []string) {
	b.t.Helper()
	for i := range count {
		answer, err := client.CardCreate(b.t.Context(), b.owner, client.CardCreateInput{Title: fmt.Sprint("Card ", i), Assignee: new("ada")})
		b.check(err)
		cards = append(cards, answer.CardCreate.Card.Id)
	}
	return cards
}

// wantUntouched checks that cards are ready, and have spent neither a retry nor a wake.
func (b *rig) wantUntouched(cards []string) {
	b.t.Helper()
	for _, id := range cards {
		if card := b.card(id); card.Status != client.CardStatusReady || card.Failures != 0 {
			b.t.Errorf("%s is %s with %d failures", card.Title, card.Status, card.Failures)
		}
		b.wantText("the brief", b.board("context", id), "20 of 20 runs")
	}
}

// wantStopped checks that ada is stopped, and that a person was told once, in these words.
func (b *rig) wantStopped(cards []string, words ...string) {
	b.t.Helper()
	b.wantUntouched(cards)
	inbox := b.board("inbox", "--json")
	if items := strings.Count(inbox, "board resume --agent ada"); !strings.HasPrefix(inbox, "[") || strings.Count(inbox, `"since"`) != 1 || items == 0 {
		b.t.Errorf("the inbox is %s", inbox)
	}
	b.wantText("the inbox", inbox, words...)
	b.wantText("the doctor's advice", b.board("doctor"), "board resume --agent ada")
}

// untilDoneInOrder is for a lane that takes one card at a time.
func (b *rig) untilDoneInOrder(cards []string) {
	b.t.Helper()
	var last time.Time
	for _, id := range cards {
		b.untilStatus(id, client.CardStatusDone)
		card := b.card(id)
		if card.CompletedAt.Before(last) {
			b.t.Errorf("%s lost its place", card.Title)
		}
		last = *card.CompletedAt
	}
}
