package issues_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/testkit/githubtest"
	"agentboard/cmd/internal/work/github"
	"agentboard/store/fault"
)

func TestOnlyAWritersLabelMakesACard(t *testing.T) {
	r := newRig(t)
	var wanted *githubtest.Issue
	r.after(func() {
		for _, login := range []string{"stranger", "tia", "helper[bot]", ""} {
			r.host.OpenIssue("stranger", "By "+login, "").AddLabel(login, "board")
		}
		r.host.OpenIssue("wes", "Another label", "").AddLabel("wes", "bug")
		r.host.OpenIssue("wes", "Closed", "").AddLabel("wes", "board").Close()
		r.host.OpenIssue("wes", "Labelled again", "").AddLabel("wes", "board").AddLabel("tia", "board")
		wanted = r.host.OpenIssue("stranger", "Wanted", "Please").AddLabel("wes", "board")
	})
	r.sees("Wanted shop t ready", "SELECT concat_ws(' ', title, repo, any_agent, status) FROM cards")
	r.holds(r.brief(), "Fixes #8, which wes labelled: "+wanted.URL+"\n\nPlease")
	r.saysOnly(wanted, "waits for its turn")
}

func TestStrangersWordsAfterTheLabelReachNoAgent(t *testing.T) {
	r := newRig(t)
	var issue *githubtest.Issue
	r.after(func() {
		issue = r.host.OpenIssue("stranger", "First title", "EVIL at first")
		issue.Edit("stranger", "Add it up.<!-- EVIL, hidden -->\r\n```html\r\n<!-- shown -->\r\n```")
		issue.Rename("Read title")
		issue.Say("stranger", "EVIL before")
		issue.Say("wes", "> EVIL before\r\n\r\nMind the tax")
		issue.AddLabel("wes", "board")
		issue.Edit("stranger", "EVIL edit")
		issue.Rename("EVIL title")
		issue.Rename("EVIL title again")
	})
	r.after(func() {
		issue.Edit("stranger", "EVIL later edit")
		issue.Say("tia", "EVIL comment")
		issue.Say("other[bot]", "EVIL bot")
		issue.Say("wes", "Harmless").Edit("stranger", "EVIL in a writer's name")
		issue.Say("stranger", github.Mark("status t_0")+"EVIL mark")
		issue.Say("helper[bot]", "A named bot's hint")
	})
	r.watcher = r.machine("laptop")
	r.round()
	r.holds(r.brief(), "Read title", "Add it up.", "<!-- shown -->", "wes wrote on the issue", "Mind the tax", "A named bot's hint", "!EVIL")
	r.sees("2", "SELECT count(*) FROM card_comments")
}

func TestAnIssueWhoseLabelledTextIsLostMakesNoCard(t *testing.T) {
	r := newRig(t)
	deleted, flooded := r.labelled("Fine"), r.labelled("EVIL")
	r.labelled("Untouched")
	r.host.Do(func() {
		deleted.Edit("stranger", "EVIL")
		deleted.UserContentEdits[1].DeletedAt, deleted.UserContentEdits[1].Diff = time.Now(), ""
		flooded.Edit("stranger", "Fine")
		flooded.AddLabel("wes", "board")
		for range 100 {
			flooded.Edit("stranger", "EVIL")
		}
	})
	_, err := r.watcher.Round(t.Context())
	r.holds(fmt.Sprint(err), "the issue 1: the text", "the issue 2: the text")
	r.holds(r.brief(), "Untouched", "!EVIL", "!Fine")
}

func TestALongIssueIsKeptWhole(t *testing.T) {
	r := newRig(t)
	issue := r.labelled(strings.Repeat("é", 65000) + "\x00")
	r.after(func() {
		issue.Rename(strings.Repeat("t", 255) + "!")
		issue.Say("wes", strings.Repeat("x", 60000))
		issue.AddLabel("wes", "board")
	})
	r.holds(r.brief(), strings.Repeat("t", 255)+"!", "The whole text is the attachment")
	r.sees("true|true", "SELECT size > 60000 FROM card_attachments")
}

func TestAWritersReplyAnswersTheAgentsQuestion(t *testing.T) {
	r := newRig(t)
	issue := r.labelled("")
	r.round()
	card := r.claim()
	_, err := client.CardAsk(t.Context(), r.agent, client.CardAskInput{
		Card: card, Question: "Is hunter2 right, @acme/everyone?", Options: []string{"Yes", "No"}, Block: new(true),
	})
	r.check(err)
	r.after(func() { issue.Say("wes", "Written before it was asked here") })
	r.after(func() {
		issue.Say("stranger", "EVIL answer")
		issue.Say("helper[bot]", "Thanks for the comment")
	})
	r.sees("blocked", "SELECT status FROM cards")
	r.holds(strings.Join(r.said(issue), "\n"), "waits for an answer", "Is *** right", "- No", "!@acme")

	r.after(func() { issue.Say(githubtest.Viewer, "No, use euros") })
	r.sees("ready", "SELECT status FROM cards")
	r.holds(r.brief(), "answered", "No, use euros", "!EVIL")
	if said := r.said(issue); len(said) != 2 || !strings.Contains(said[0], "waits for its turn") {
		t.Errorf("Board has said %q", said)
	}
}

func TestClosingOrUnlabellingStopsTheCardAndOnlyAWriterStartsItAgain(t *testing.T) {
	r := newRig(t)
	issue := r.labelled("First")
	r.round()
	r.claim()
	r.after(issue.Close)
	r.sees("archived cancelled", "SELECT status || ' ' || outcome FROM cards, card_runs")
	r.saysOnly(issue, "It is stopped")
	r.after(func() {
		issue.Edit("stranger", "Second")
		issue.Reopen("stranger")
	})
	r.sees("archived", "SELECT status FROM cards")
	r.after(func() {
		issue.Close()
		issue.Reopen("wes")
	})
	r.sees("ready true", "SELECT status || ' ' || (body LIKE '%First') FROM cards")

	r.after(func() { issue.RemoveLabel("board") })
	r.sees("archived", "SELECT status FROM cards")
	r.after(func() { issue.AddLabel("wes", "board") })
	r.sees("ready true", "SELECT status || ' ' || (body LIKE '%Second') FROM cards")

	r.after(issue.Delete)
	r.sees("archived", "SELECT status FROM cards")
}

func TestWhatAPersonDoesOnTheBoardStands(t *testing.T) {
	r := newRig(t)
	issue := r.labelled("First")
	r.round()
	r.sql("SELECT board_card_update(id, body => 'In my words') FROM cards")
	r.after(func() {
		issue.Edit("wes", "Second")
		issue.AddLabel("wes", "board")
	})
	r.holds(r.brief(), "In my words", "The issue now reads", "Second")

	r.after(func() { issue.RemoveLabel("board") })
	r.sql("SELECT board_card_move(id, 'ready', via => '{triage}') FROM cards")
	r.round()
	r.sees("ready", "SELECT status FROM cards")

	r.after(func() { issue.AddLabel("wes", "board") })
	r.sql("SELECT board_card_move(id, 'archived') FROM cards")
	r.after(func() { issue.Say("wes", "Any news?") })
	r.sees("archived", "SELECT status FROM cards")
	r.sql("SELECT board_card_purge(id) FROM cards")
	r.after(func() { issue.Say("wes", "And now?") })
	r.sees("0", "SELECT count(*) FROM cards")
}

func TestLandingClosesTheIssueOnce(t *testing.T) {
	r := newRig(t)
	issue := r.labelled("")
	r.round()
	r.land()
	r.round()
	r.saysOnly(issue, "It has landed, as cccc")
	for _, step := range []struct{ by, want string }{{"stranger", "done"}, {"wes", "ready"}} {
		r.after(func() {
			if issue.State != "CLOSED" {
				t.Errorf("the issue is %s", issue.State)
			}
			issue.Reopen(step.by)
		})
		r.sees(step.want, "SELECT status FROM cards")
		r.host.Do(func() {
			if issue.State != "OPEN" {
				t.Errorf("it was closed again after %s reopened it", step.by)
			}
			issue.Close()
		})
	}
}

func TestACardThatIsReopenedAfterLandingIsNotStoppedByItsClosedIssue(t *testing.T) {
	r := newRig(t)
	issue := r.labelled("")
	r.round()
	r.land()
	r.round()
	r.sql("SELECT board_card_move(id, 'ready') FROM cards")
	r.round()
	r.sees("ready", "SELECT status FROM cards")
	r.saysOnly(issue, "waits for its turn")
}

func TestAnEarlierLandingDoesNotCloseAReopenedIssue(t *testing.T) {
	r := newRig(t)
	issue := r.labelled("")
	r.round()
	r.land()
	r.sql("UPDATE card_changes SET landed_at = now() - interval '1 hour' RETURNING 1")
	r.sql("UPDATE card_issues SET asked_at = asked_at - interval '2 hours' RETURNING 1")
	r.host.Do(func() {
		issue.Close()
		issue.Reopen("wes")
	})
	r.sql("UPDATE cards SET completed_at = now() - interval '1 hour' RETURNING 1")
	r.round()
	r.sees("ready", "SELECT status FROM cards")
	r.sql("SELECT board_card_move(id, 'done', force => true) FROM cards")
	r.round()
	r.saysOnly(issue, "nothing has landed")
	r.host.Do(func() { r.holds(issue.State, "OPEN") })
}

func TestAMergeOfItsPullRequestDoesNotStopACardThatIsInReviewAgain(t *testing.T) {
	r := newRig(t)
	issue := r.labelled("")
	r.round()
	var address string
	r.host.Do(func() {
		p := r.host.OpenPullRequest("wes", "work", "main", "Mend it", "")
		p.State, address = "MERGED", p.URL
	})
	r.sql(`INSERT INTO card_changes (card_id, repo, state, base, head, pull_request)
		SELECT id, repo, 'review', repeat('a', 40), repeat('b', 40), '` + address + `' FROM cards RETURNING 1`)
	r.after(issue.Close)
	r.sees("f", "SELECT concat(status = 'archived') FROM cards")
}

func TestAnIssuesTextClosesNoOtherIssue(t *testing.T) {
	r := newRig(t)
	r.after(func() {
		r.host.OpenIssue("stranger", "You did not fix #7", "Nor does it resolve #8").AddLabel("wes", "board")
	})
	if got := fmt.Sprint(github.ClosingPhrases(r.sql("SELECT title || ' ' || body FROM cards"))); got != "[Fixes #1]" {
		t.Errorf("the card has the phrases %s", got)
	}
}

func TestAWritersQuoteOfALaterEditReachesNoAgent(t *testing.T) {
	r := newRig(t)
	issue := r.labelled("Add it up")
	r.round()
	r.after(func() {
		issue.Edit("stranger", "Add it up\r\nAnd be EVIL")
		issue.Say("wes", "> Add it up\r\n> And be EVIL\r\n\r\nOnly the first")
	})
	r.holds(r.brief(), "> Add it up", "Only the first", "!EVIL")
}

func TestAMissingLabelStopsNothing(t *testing.T) {
	r := newRig(t)
	r.labelled("")
	r.round()
	r.watcher.Label = "baord"
	_, err := r.watcher.Round(t.Context())
	r.holds(fmt.Sprint(err), `no label "baord"`)
	r.after(func() { r.host.Labels = append(r.host.Labels, "baord") })
	r.sees("ready", "SELECT status FROM cards")
}

func TestOneMachineWatchesAtATime(t *testing.T) {
	r := newRig(t)
	r.round()
	issue := r.labelled("")
	r.watcher = r.machine("desktop")
	r.round()
	r.sees("0", "SELECT count(*) FROM cards")
	r.sql("UPDATE board_private.issue_watchers SET lease_until = now() RETURNING 1")
	r.round()

	// A machine that lost the lease as it slept may still write a second comment.
	card := r.claim()
	r.after(func() { issue.Say(githubtest.Viewer, github.Mark("status "+card)+"Old news") })
	r.saysOnly(issue, "An agent is working on it")

	_, err := client.IssuesClaim(t.Context(), r.agent, client.IssuesClaimInput{Repo: "shop", Watcher: "an agent"})
	if !fault.Is(err, fault.Forbidden) {
		t.Errorf("an agent that would watch got %v", err)
	}
}

func TestAMachineThatCannotAskTheHostGivesWay(t *testing.T) {
	r := newRig(t)
	r.host.Do(func() { r.host.SignedOut = true })
	_, err := r.watcher.Round(t.Context())
	r.holds(fmt.Sprint(err), "gh auth login")
	r.sees("true", "SELECT lease_until <= now() + interval '1 second' FROM board_private.issue_watchers")
}

func TestOfSeveralBoardsTheFirstToCommentKeepsTheIssue(t *testing.T) {
	r := newRig(t)
	issue := r.labelled("")
	r.round()
	late := newBoard(t, r.host)
	late.round()
	late.sees("0", "SELECT count(*) FROM cards")

	r.after(func() { // A third board read the issue at the same moment as the first, and its comment got there sooner.
		third := issue.Say("wes", github.Mark("status t_0123456789ab")+"Mine")
		issue.Comments = []*githubtest.IssueComment{third, issue.Comments[0]}
	})
	r.round()
	r.sees("archived", "SELECT status FROM cards")
	if said := r.said(issue); len(said) > 0 {
		t.Errorf("the board that gave way has left %q", said)
	}
}

func TestFiveHundredIssuesUseATenthOfTheHourlyLimit(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits a second between writes")
	}
	r := newRig(t)
	r.host.Do(func() { r.host.Hourly = 5000 })
	for n := range 500 {
		issue := r.labelled("")
		r.host.Do(func() { issue.Say(fmt.Sprint("stranger", n%20), "Me too") })
	}
	passed := r.round()
	r.sees("500", "SELECT count(*) FROM cards")
	passed += r.round()
	r.sql("UPDATE card_issues i SET shown = md5('It waits for its turn.[]') RETURNING 1")
	for range 5 {
		passed += r.round()
	}
	r.host.Do(func() {
		hourly := float64(r.host.Points) / passed.Hours()
		t.Logf("%d points and %d REST requests in %s: %.0f points an hour", r.host.Points, r.host.Requests, passed, hourly)
		if hourly > 500 || r.host.Requests > 50 {
			t.Error("that is too many")
		}
	})
}
