package gate_test

import (
	"fmt"
	"strings"
	"testing"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/testkit/githubtest"
)

type pullRequest = githubtest.PullRequest

func TestAStrangersWordsReachNoBrief(t *testing.T) {
	r := newTeam(t, githubtest.Rules{Approvals: 1})
	card := r.give("Add it", "echo 1 > new")
	r.host.Do(func() {
		r.host.OpenPullRequest("sam", "board/"+card, "main", "STRANGE title", "STRANGE body").IsCrossRepository = true
	})
	r.look()
	r.on(card, func(p *pullRequest) {
		for _, login := range []string{"sam", "rex", "other[bot]", "linter", ""} {
			p.Review(login, "CHANGES_REQUESTED", "STRANGE review")
			p.CommentOnLine(login, "new", 1, "STRANGE line")
			p.Say(login, "A **STRANGE** comment")
		}
		p.Say("wes", "Fine by me").Edit("other[bot]", "STRANGE edit")
		p.Say("wes", "> A STRANGE comment\n\nNo, thank you.\n> As our guide says")
		p.Check("STRANGE fork", "FAILURE", "STRANGE log").Fork = true
		p.Check("STRANGE trigger", "FAILURE", "STRANGE log").Actor = "sam"
		p.SetStatus("other[bot]", "STRANGE status", "FAILURE", "STRANGE text")
	})
	r.look()
	r.wantInbox("no agent is told")
	r.want("its status", r.card(card).Status, client.CardStatusReview)

	r.on(card, func(p *pullRequest) { p.ReviewThreads[0].Reply("wanda", "Count from zero") })
	r.look()
	brief := r.round(card, "echo 0 > new")
	r.wantText("the brief", brief, "Count from zero", "No, thank you.", "As our guide says")
	r.wantNone("the brief", brief, "STRANGE")
	r.on(card, func(p *pullRequest) { p.Review("wes", "APPROVED", "") })
	r.look()
	r.wantMerged(card, "MERGE")
}

func TestAFailedJobsLogAndLineCommentsReachTheAgent(t *testing.T) {
	r := newTeam(t, githubtest.Rules{Checks: []string{"ci"}})
	card := r.open("Add it", "echo 1 > new")
	token := "ghp_" + "Zx81Qm4Lr7Tb2Vn9Kc5Hd3Wf6Yj0Sa8Pe1Ug"
	r.on(card, func(p *pullRequest) {
		p.Check("ci", "FAILURE", strings.Repeat("Downloading\n", 20000)+"using "+token+"\n\x1b[31mwant 2, got 1\x1b[0m\n##[error]Exit 1\nCleaning up\n")
		p.CommentOnLine("wes", "new", 1, "Round this")
		p.CommentOnLine("linter[bot]", "cart", 7, "Unused line").DiffSide = "LEFT"
		p.CommentOnLine("wes", "new", 1, "UNSENT").Comments[0].State = "PENDING"
	})
	r.look()
	brief := r.round(card, "echo 2 > new")
	r.wantText("the brief", brief, `The check "ci" failed`, "> want 2, got 1\n> ##[error]Exit 1",
		`"new", line 1`, "wes wrote on GitHub", "Round this", `"cart", line 7 of the old file`, "Unused line")
	r.wantNone("the brief", brief, token, "Cleaning up", "UNSENT")

	r.restart()
	r.on(card, func(p *pullRequest) { p.Check("ci", "SUCCESS", "") })
	r.look()
	r.look()
	r.wantMerged(card, "MERGE")
	r.want("the copies of a comment", strings.Count(r.brief(card), "Round this"), 1)
	r.host.Do(func() { r.want("the pull requests", len(r.host.PullRequests), 1) })
}

func TestOnlyAChecksLatestRunCounts(t *testing.T) {
	r := newTeam(t, githubtest.Rules{})
	card := r.open("Add it", "echo 1 > new")
	var again *githubtest.CheckRun
	r.on(card, func(p *pullRequest) {
		p.Check("ci", "FAILURE", "flaky")
		again = p.Check("ci", "", "")
	})
	r.look()
	r.wantWait(card, "checks are running")
	r.host.Do(func() { again.Conclusion = "FAILURE" })
	r.look()
	r.round(card, "true")
	r.look()
	r.wantInbox("the agent has changed nothing")
	r.on(card, func(p *pullRequest) { p.Check("ci", "SUCCESS", "") })
	r.look()
	r.wantMerged(card, "MERGE")
	r.wantInbox()
}

func TestARequestForChangesIsNeverMergedOverAndIsNoFailure(t *testing.T) {
	r := newTeam(t, githubtest.Rules{})
	card := r.open("Add it", "echo 0 > new")
	for round := 1; round <= 4; round++ {
		r.on(card, func(p *pullRequest) { p.Review("wes", "CHANGES_REQUESTED", fmt.Sprint("Make it ", round)) })
		r.look()
		r.wantText("the brief", r.round(card, fmt.Sprint("echo ", round, " > new")), fmt.Sprint("wes asks for changes.\n> Make it ", round))
	}
	r.on(card, func(p *pullRequest) {
		p.Review("wes", "COMMENTED", "Looking")
		p.Review("wanda", "APPROVED", "")
	})
	r.look()
	r.wantInbox("wes asked for changes")
	r.on(card, func(p *pullRequest) { p.Review("wes", "APPROVED", "") })
	r.look()
	r.wantMerged(card, "MERGE")
}

func TestABotThatIsNeverContentIsStoppedByTheFailureLimit(t *testing.T) {
	r := newTeam(t, githubtest.Rules{})
	card := r.open("Add it", "echo 0 > new")
	for round := 1; r.card(card).Status != client.CardStatusBlocked; round++ {
		if round > 5 {
			t.Fatal("the rounds do not end")
		}
		r.on(card, func(p *pullRequest) { p.CommentOnLine("linter[bot]", "new", 1, "Not so") })
		if r.look(); r.card(card).Status == client.CardStatusReady {
			r.round(card, fmt.Sprint("echo ", round, " > new"))
		}
	}
	r.wantInbox("failed to land")
}

func TestEveryPageOfALongDiscussionIsHeard(t *testing.T) {
	r := newTeam(t, githubtest.Rules{})
	card := r.open("Add it", "echo 0 > new")
	r.on(card, func(p *pullRequest) {
		for i := range 110 {
			p.CommentOnLine("sam", "new", 1, "Noise")
			p.Say("wes", fmt.Sprint("Thought ", i))
		}
		p.CommentOnLine("wanda", "new", 1, "The last line")
		p.Review("wes", "CHANGES_REQUESTED", "The last review")
	})
	r.look()
	r.wantText("the brief", r.brief(card), "The last line", "The last review", "Thought 109")
}

func TestATeammatesCommitJoinsTheChangeAndTheNextRound(t *testing.T) {
	r := newTeam(t, githubtest.Rules{Approvals: 1})
	card := r.open("Add it", "echo 1 > new")
	push := func(file string) {
		r.person(fmt.Sprintf("git fetch -q origin; git checkout -q --detach origin/board/%s; echo wes > %s; save 'Add %[2]s'; git push -q origin HEAD:board/%[1]s", card, file))
	}
	push("broken")
	r.turn(patience)
	r.wantWait(card, "new commits")
	r.look()
	r.wantText("the brief", r.round(card, "mv broken mended"), `The check "test" failed`)

	push("more")
	r.look()
	r.wantText("its commits", fmt.Sprint(r.change(card).Commits), "Add broken", "Add more")
	r.on(card, func(p *pullRequest) { p.Review("wanda", "APPROVED", "") })
	r.look()
	r.wantMerged(card, "MERGE")
	r.wantFiles("cart mended more new")
}
