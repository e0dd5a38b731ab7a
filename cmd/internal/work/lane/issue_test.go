package lane_test

import (
	"slices"
	"strings"
	"syscall"
	"testing"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/testkit/githubtest"
)

// The tests of work/issues go through each case a round at a time.
func TestAnIssueBecomesAMergedPullRequestThoughBoardUpIsKilledAtEachStep(t *testing.T) {
	host := githubtest.Start(t)
	b := newRepoRig(t, "remote: origin", "land: pull-request", "github: "+host.Address(), "issues: board")
	b.env = host.Environ
	b.write("my shop/board.yaml", strings.Replace(b.read("my shop/board.yaml"), "lease: 20s", "lease: 10s, unassigned: true", 1))
	b.commit(b.work, "Let the scripts take any card")
	b.in(b.work, "push", "-q", "origin", "main")
	b.write("notes/work.sh", `brief=$(tee -a ~/notes/briefs)
case $brief in
*"Name it total"*) echo total > new ;;
*"Too short"*) echo longer > new ;;
*"In euros"*) echo a > new ;;
*) board ask $BOARD_CARD "Which currency?" --block ;;
esac`)

	var issue *githubtest.Issue
	host.Do(func() {
		host.Git, host.Rules.Checks, host.Roles["wes"] = b.home, []string{"ci"}, "write"
		issue = host.OpenIssue("stranger", "Add it up", "The cart has no total.").AddLabel("wes", "board")
	})
	up := b.launch("up")
	// step waits for something on the host, kills `board up` at once, and does the next thing while that is down.
	step := func(what string, happened func() bool, next func()) {
		t.Helper()
		b.until(what, func() (yes bool) {
			host.Do(func() {
				if yes = happened(); yes {
					b.check(up.Process.Signal(syscall.SIGKILL))
				}
			})
			return yes
		})
		up.wantExit(-1)
		host.Do(next)
		up = b.launch("up")
	}
	comments := func(part string) int {
		return len(slices.DeleteFunc(slices.Clone(issue.Comments), func(c *githubtest.IssueComment) bool { return !strings.Contains(c.Body, part) }))
	}
	proposes := func(content string) func() bool {
		return func() bool {
			if len(host.PullRequests) == 0 {
				return false
			}
			got, _ := b.tryIn(b.home, "show", host.PullRequests[0].HeadRefOid+":new")
			return got == content
		}
	}

	step("the issue has its status", func() bool { return comments("board status") > 0 }, func() { issue.Edit("stranger", "EVIL edit") })
	step("the question is asked", func() bool { return comments("Which currency?") > 0 }, func() {
		issue.Say("stranger", "EVIL answer")
		issue.Say("wes", "In euros")
	})
	step("a pull request is open", proposes("a"), func() { host.PullRequests[0].Check("ci", "FAILURE", "Too short") })
	step("CI's failure is mended", proposes("longer"), func() {
		host.PullRequests[0].CommentOnLine("stranger", "new", 1, "EVIL review")
		host.PullRequests[0].CommentOnLine("wes", "new", 1, "Name it total")
	})
	step("the comment is heeded", proposes("total"), func() { host.PullRequests[0].Check("ci", "SUCCESS", "") })
	step("it is merged", func() bool { return host.PullRequests[0].State == "MERGED" }, func() {})
	step("the issue says so", func() bool { return comments("It has landed") > 0 }, func() {})
	up.untilSays("Give it work")

	cards := strings.Split(strings.TrimSpace(b.board("list", "--status", "triage,todo,ready,running,blocked,review,done,archived")), "\n")
	if len(cards) != 1 || b.card(strings.Fields(cards[0])[0]).Status != client.CardStatusDone {
		t.Errorf("the cards are %q", cards)
	}
	host.Do(func() {
		if len(host.PullRequests) != 1 || comments("board status") != 1 || comments("Which currency?") != 1 || issue.State != "CLOSED" {
			t.Errorf("there are %d pull requests, and the issue is %s with %d comments", len(host.PullRequests), issue.State, len(issue.Comments))
		}
		b.wantText("the pull request", host.PullRequests[0].Body, "Fixes #1", "The cart has no total.")
	})
	b.wantText("the base", b.in(b.home, "show", "main:new"), "total")
	if briefs := b.read("notes/briefs"); strings.Contains(briefs, "EVIL") {
		t.Errorf("a stranger's words reached the agent:\n%s", briefs)
	}
}
