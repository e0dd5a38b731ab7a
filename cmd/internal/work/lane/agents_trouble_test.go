package lane_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/testkit/agenttest"
)

func (b *agentRig) giveMany(count int) []string {
	cards := b.createMany(count)
	for _, card := range cards {
		b.api.Script(card, agenttest.Complete("Done."))
	}
	return cards
}

func (b *rig) ada() (ada client.Member) {
	b.t.Helper()
	answer, err := client.Me(b.t.Context(), b.owner.WithToken(b.token))
	b.check(err)
	return answer.Me
}

func TestAUsageLimitPausesTheAgentUntilItsReset(t *testing.T) {
	eachDriver(t, func(b *agentRig) {
		cards, reset := b.giveMany(5), time.Now().Add(72*time.Hour).Truncate(time.Second)
		b.api.Limit(reset)
		lane := b.drive()
		lane.untilSays("ada is paused until")
		if ada := b.ada(); !client.Value(ada.PausedUntil).Equal(reset) || !strings.Contains(client.Value(ada.PauseReason), "usage limit") {
			b.t.Errorf("ada is paused until %v, because %q", ada.PausedUntil, client.Value(ada.PauseReason))
		}
		b.wantUntouched(cards)
		b.wantText("a waiting card", b.board("show", cards[4]), "usage limit")
		b.wantText("the doctor's advice", b.board("doctor"), "usage limit")

		// The next limit ends soon, and nobody helps.
		b.api.Limit(time.Now().Add(8 * time.Second))
		b.board("resume", "--agent", "ada")
		b.untilDoneInOrder(cards)
	})
}

func TestEachFaultOfTheServiceIsToldApart(t *testing.T) {
	eachDriver(t, func(b *agentRig) {
		cards := b.giveMany(2)
		for fault, want := range map[agenttest.Fault]client.Trouble{
			agenttest.RateLimit: client.TroubleUsageLimit, agenttest.Overloaded: client.TroubleOutage, agenttest.Broken: client.TroubleOutage,
			agenttest.HangsUp: client.TroubleOutage, agenttest.BadKey: client.TroubleCredentials, agenttest.Unpaid: client.TroubleBilling,
			agenttest.UnknownModel: client.TroubleProgram,
		} {
			b.api.Fail(fault)
			b.driveOnce()
			runs, ada := b.runs(cards[0]), b.ada()
			last, passes := runs[len(runs)-1], want == client.TroubleUsageLimit || want == client.TroubleOutage
			if client.Value(last.Trouble) != want || ada.Paused == passes && ada.PausedUntil == nil {
				b.t.Errorf("%s: the trouble is %q, and ada is %+v\n%s", fault, client.Value(last.Trouble), ada, b.log(last).Text)
			}
			if words := client.Value(last.Summary); strings.Contains(words, `{"`) {
				b.t.Errorf("%s: the run's note holds JSON: %s", fault, words)
			}
			b.board("resume", "--agent", "ada")
		}
		b.wantUntouched(cards)
	})
}

func TestAWrongKeyStopsTheAgentAndAPersonIsToldOnce(t *testing.T) {
	eachDriver(t, func(b *agentRig) {
		cards := b.giveMany(12)
		b.api.Fail(agenttest.BadKey)
		lane := b.drive("--concurrency", "2")
		lane.untilSays("ada is stopped")
		b.until("no run is open", func() bool { return b.board("list", "--status", "running", "--json") == "[]" })
		b.wantStopped(cards, "no credentials that work")
		b.api.Mend()
		b.board("resume", "--agent", "ada")
		b.untilStatus(cards[0], client.CardStatusDone)
		if inbox := b.board("inbox", "--json"); inbox != "[]" {
			b.t.Errorf("the inbox still holds %s", inbox)
		}
	}, "acp")
}

func TestAProgramWithNoKeyAtAllStopsTheAgent(t *testing.T) {
	eachDriver(t, func(b *agentRig) {
		cards := b.giveMany(2)
		b.env = append(b.env, "CLAUDE_CODE_OAUTH_TOKEN=")
		b.write(".codex/config.toml", strings.Replace(b.read(".codex/config.toml"), `env_key = "STAND_IN_API_KEY"`, "requires_openai_auth = true", 1))
		b.driveOnce()
		b.wantStopped(cards, "login")
	})
}

func TestAProgramThatCrashesOrGoesMissingStopsTheAgent(t *testing.T) {
	eachDriver(t, func(b *agentRig) {
		b.board("board", "edit", "main", "--backoff", "1h")
		cards, name := b.giveMany(12), strings.TrimSuffix(b.runtime, "-code")
		b.write("bin/"+name, "#!/bin/sh\n[ $1 = --version ] && exit\nexec "+agenttest.Programs(b.t)+"/"+name+" --no-such-flag\n")
		b.check(os.Chmod(filepath.Join(b.dir, "bin", name), 0o700))
		b.env = append(b.env, "PATH="+b.dir+"/bin:"+workerPath())
		lane := b.drive()
		lane.untilSays("ada is stopped")
		b.wantStopped(cards, "no-such-flag")

		b.check(os.Remove(filepath.Join(b.dir, "bin", name)))
		b.board("resume", "--agent", "ada")
		b.until("it is stopped again", func() bool { return strings.Count(lane.said(), "ada is stopped") == 2 })
		b.wantStopped(cards, "npm install -g")
	})
}

func TestAFullContextIsTheCardsTroubleAndItsNextRunStartsAfresh(t *testing.T) {
	eachDriver(t, func(b *agentRig) {
		card := b.give("Work", reply{Say: "The first thought.", Shell: waitInTool.Shell}, agenttest.Complete("Done."))
		lane := b.drive("--once")
		b.untilInTool()
		b.api.Fail(agenttest.ContextFull)
		b.write("project/go", "")
		lane.wantExit(0)
		b.wantText("the error", client.Value(b.wantRuns(card, failed).Error), "too long for the model")
		b.api.Mend()
		b.driveOnce()
		if b.wantRuns(card, failed, done); strings.Contains(b.heard(), "The first thought.") {
			b.t.Error("the conversation was resumed")
		}
	})
}

func TestACardsUnknownModelBlocksOnlyThatCard(t *testing.T) {
	eachDriver(t, func(b *agentRig) {
		card := b.create("Work", "--model", "nonesuch")
		b.api.Fail(agenttest.UnknownModel)
		b.driveOnce()
		b.wantText("the error", client.Value(b.wantRuns(card, failed).Error), "does not know this card's model")
		if b.card(card).Status != client.CardStatusBlocked || b.ada().Paused {
			b.t.Errorf("the card is %s, and ada is %+v", b.card(card).Status, b.ada())
		}
	})
}

func TestAnAPIThatNeverAnswersIsStoppedForSilence(t *testing.T) {
	eachDriver(t, func(b *agentRig) {
		card := b.give("Work")
		b.api.Fail(agenttest.Silent)
		b.driveOnce("--silence", "8s")
		b.wantText("the error", client.Value(b.wantRuns(card, failed).Error), "no life for 8s")
	})
}

func TestAnAgentsThreeNightsAsleepCostItsCardNothing(t *testing.T) {
	eachDriver(t, func(b *agentRig) {
		night := reply{Shell: "echo >> nights; sleep 300"}
		card := b.give("Work", night, night, night, agenttest.Complete("Done."))
		lane := b.drive("--lease", "8s")
		for night := 1; night <= 3; night++ {
			b.until("the agent is at work", func() bool { return len(b.read("project/nights")) == night })
			b.sleepThroughLease(lane, card)
		}
		b.untilStatus(card, client.CardStatusDone)
		b.wantRuns(card, lost, lost, lost, done)
	})
}

func TestTwentyCardsComeThroughALimitAnOutageAndARestart(t *testing.T) {
	b := newAgentRig(t, "claude-code")
	b.write("project/board.yaml", "agents:\n  ada: {runtime: claude-code, concurrency: 2}\n  grace: {runtime: codex, concurrency: 2}\n")
	b.token = b.server.OwnerToken
	b.api.Limit(time.Now().Add(time.Hour))
	up := b.launch("up")
	up.untilSays("Give it work")
	var cards []string
	for i := range 20 {
		card := b.create(fmt.Sprint("Card ", i), "--to", []string{"ada", "grace"}[i%2])
		b.api.Script(card, reply{Shell: "touch $BOARD_RUN"}, agenttest.Complete("Done."))
		cards = append(cards, card)
	}
	untilDone := func(count int) {
		b.until(fmt.Sprint(count, " cards are done"), func() bool {
			var list []client.Card
			return json.Unmarshal([]byte(b.board("list", "--status", "done", "--json")), &list) == nil && len(list) >= count
		})
	}
	up.untilSays("ada is paused until")
	up.untilSays("grace is paused until")
	b.until("no run is open", func() bool { return b.board("list", "--status", "running", "--json") == "[]" })
	b.api.Mend()
	b.board("resume", "--agent", "ada")
	b.board("resume", "--agent", "grace")
	untilDone(4)
	b.api.Fail(agenttest.Overloaded)
	b.until("both have met the outage", func() bool { return strings.Count(b.board("member", "list", "--json"), "overloaded") == 2 })
	b.api.Mend()
	untilDone(12)
	b.server.Stop()
	up.untilSays("Retrying")
	b.server.Restart()
	untilDone(20)
	up.ctrlC()
	up.wantExit(0)

	b.wantAllTokens(cards...)
	for _, card := range cards {
		for _, run := range b.runs(card) {
			if client.Value(run.Outcome) != done && run.Trouble == nil {
				t.Errorf("run %s ended %s: %s", run.Id, client.Value(run.Outcome), client.Value(run.Error))
			}
		}
	}
}
