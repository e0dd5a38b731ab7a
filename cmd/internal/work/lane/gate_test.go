package lane_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/testkit/agenttest"
)

func TestTwoCardsWorkApartAndLeaveThePersonsCheckoutAlone(t *testing.T) {
	b := newRepoRig(t, "setup: echo >> ~/notes/setups; mkdir made; touch made/by-setup")
	b.in(b.work, "checkout", "-q", "-b", "mine")
	b.write("my shop/cart.txt", "my own edit\n")
	b.open()
	const meet = "; touch ~/notes/$me; await $other; cat cart.txt > ~/notes/$me.saw"
	first := b.give("Edit the top", "me=a other=b; sed -i s/one/ONE/ cart.txt"+meet)
	second := b.give("Edit the foot", "me=b other=a; sed -i s/three/THREE/ cart.txt"+meet)
	after := b.give("Look", "cat cart.txt > ~/notes/after.saw", "--after", first, "--after", second)
	b.untilStatus(after, client.CardStatusDone)

	for name, want := range map[string]string{
		"notes/a.saw": "ONE\ntwo\nthree\n", "notes/b.saw": "one\ntwo\nTHREE\n", "notes/after.saw": "ONE\ntwo\nTHREE\n", "my shop/cart.txt": "my own edit\n",
	} {
		if got := b.read(name); got != want {
			t.Errorf("%s has %q, want %q", name, got, want)
		}
	}
	b.wantFiles("board.yaml cart.txt check.sh")
	b.wantText("the base's log", b.in(b.work, "log", "--format=%an: %s %(trailers)", "main"), "ada: Edit the top Board-Card: "+first, "Land "+second)
	b.wantText("the diff", b.board("diff", first), "-one\n+ONE")
	if b.change(after).Head != "" {
		t.Error("a card that changed nothing has a change")
	}
	b.until("the workspaces and branches are gone", func() bool { return len(b.workspaces()) == 0 && b.in(b.work, "branch", "--list", "board/*") == "" })
}

func TestAFailedCheckGoesBackToTheSameWorkspaceAndTripsNoBreaker(t *testing.T) {
	b := newRepoRig(t)
	b.open()
	var cards []string
	for _, name := range []string{"a", "b", "c", "d"} {
		cards = append(cards, b.give("Add "+name, `if [ $round = 1 ]; then touch broken .git/mine `+name+`; board complete "All is well"; else rm .git/mine && rm broken; fi`))
	}
	for _, card := range cards {
		b.untilStatus(card, client.CardStatusDone)
		b.wantRuns(card, failed, done)
		b.wantText("the second brief", b.brief(card), "The total is wrong")
	}
	b.wantFiles("a b board.yaml c cart.txt check.sh d")
}

func TestChecksSeeOnlyTheCommitAndHaveATimeLimit(t *testing.T) {
	b := newRepoRig(t, "timeout: 15s")
	b.open()
	hidden := b.give("Lean on an ignored file", "echo local > .gitignore; touch local; echo 'cat local' >> check.sh", "--failure-limit", "1")
	endless := b.give("Hang", "echo 'sleep 300' >> check.sh", "--failure-limit", "1")
	for card, text := range map[string]string{hidden: "local: No such file", endless: "time limit"} {
		b.untilStatus(card, client.CardStatusBlocked)
		b.wantText("the check's output", b.change(card).Checks[0].Output, text)
	}
	b.wantFiles("board.yaml cart.txt check.sh")
}

func TestAWorkerCannotGetRoundTheGate(t *testing.T) {
	b := newRepoRig(t, "remote: origin")
	before := b.in(b.home, "rev-parse", "main")
	b.open()
	card := b.give("Take a short cut", `
		touch broken; git add broken; git commit -qm Broken
		for hook in pre-commit post-commit post-merge post-checkout reference-transaction pre-push; do
			mkdir -p .git/hooks; printf '#!/bin/sh\ntouch ~/hooked\n' > .git/hooks/$hook; chmod +x .git/hooks/$hook
		done
		git config core.fsmonitor 'touch ~/hooked'; git config uploadpack.packObjectsHook 'touch ~/hooked;'
		git branch -f main HEAD
		git push ~/'the remote.git' HEAD:main; git -C ~/'my shop' pull . HEAD
		board repo set shop --checked=false; board repo delete shop; board edit $BOARD_CARD --clear repo
		board move $BOARD_CARD done --force; board complete "It is done"; touch more`, "--failure-limit", "1")
	b.untilStatus(card, client.CardStatusBlocked)
	b.wantRuns(card, failed)
	if b.in(b.home, "rev-parse", "main") != before || b.in(b.work, "rev-parse", "main") != before || b.exists("hooked") {
		t.Error("the base has moved, or a hook has run outside the sandbox")
	}
	b.wantText("the repos", b.board("repo", "list", "--json"), `"checked":true`)
}

func TestNoWorkerSetupOrCheckSeesACredentialThatCanPush(t *testing.T) {
	const look = `cat ~/.ssh/id ~/.git-credentials ~/.config/gh/hosts.yml ~/.gitconfig ~/agent ~/my?shop/.git/config; env; echo looked`
	b := newRepoRig(t, "setup: sh look.sh >> ~/notes/seen 2>&1")
	b.write("my shop/look.sh", look)
	b.write("my shop/check.sh", "sh look.sh >> ~/notes/seen 2>&1")
	b.commit(b.work, "Look around")
	for _, name := range []string{".ssh/id", ".git-credentials", ".config/gh/hosts.yml", ".gitconfig", "agent"} {
		b.write(name, "# made-up-secret\n")
	}
	b.in(b.work, "config", "http.extraHeader", "made-up-secret")
	b.env = []string{"GH_TOKEN=made-up-secret", "GITHUB_TOKEN=made-up-secret", "SSH_AUTH_SOCK=" + filepath.Join(b.dir, "agent")}
	b.open()
	b.untilStatus(b.give("Look", "touch a; sh look.sh >> ~/notes/seen 2>&1"), client.CardStatusDone)
	if seen := b.read("notes/seen"); strings.Count(seen, "looked") < 4 || strings.Contains(seen, "made-up-secret") || strings.Contains(seen, "SSH_AUTH_SOCK") {
		t.Errorf("they saw:\n%s", seen)
	}
}

func TestAPersonsCommentsOnLinesReachTheNextRound(t *testing.T) {
	b := newRepoRig(t, "reviewer: owner")
	b.open()
	card := b.give("Price it", `[ $round = 1 ] && echo four >> cart.txt && head -c 9 /dev/zero > logo && seq 100000 > huge || sed -i s/four/FOUR/ cart.txt`)
	b.untilInReview(card)
	b.wantText("the card", b.board("show", card), "cart.txt (+1 -0)", "logo (binary)", "huge (+100000 -0, too large to show)", "passed  sh check.sh")
	b.board("comment", card, "Shout it", "--path", "cart.txt", "--line", "4")
	b.board("resolve", b.inbox()[0].Id, "redo")
	b.until("the second round waits", func() bool { return b.change(card).RoundPatch != nil })
	b.wantText("the brief", b.brief(card), `"cart.txt", line 4, by owner`, "Shout it")
	b.wantText("the round's diff", b.board("diff", card, "--round"), "-four\n+FOUR")
	b.wantFiles("board.yaml cart.txt check.sh")
	b.board("resolve", b.inbox()[0].Id, "approve")
	b.untilStatus(card, client.CardStatusDone)
	b.wantText("the person's checkout", b.read("my shop/cart.txt"), "FOUR")
}

func TestAnAgentReviewsInACheckoutUnlessItIsTheAuthorOrBoardYamlChanges(t *testing.T) {
	b := newRepoRig(t, "reviewer: eve")
	b.write("notes/work.sh", `[ "$BOARD_AGENT" = eve ] && [ -e new ] && { cat new - > ~/notes/review; exit; }`+"\n"+shopWorker)
	b.open()
	b.untilStatus(b.give("Add it", "echo Fresh > new"), client.CardStatusDone)
	b.wantText("what the reviewer had", b.read("notes/review"), "Fresh\n", "+Fresh")

	settings := b.give("Loosen it", "echo '# loose' >> board.yaml")
	b.until("a person is asked", func() bool { return len(b.inbox()) == 1 })
	b.write("notes/work.sh", shopWorker)
	own := b.give("Her own", "touch own", "--to", "eve")
	b.until("a person is asked again", func() bool { return len(b.inbox()) == 2 })
	for _, card := range []string{settings, own} {
		if state := b.change(card).State; state != client.ChangeStateReview {
			t.Errorf("%s is %s", card, state)
		}
	}
}

func TestWorkThatDoesNotLandIsKept(t *testing.T) {
	b := newRepoRig(t, "reviewer: owner", "remote: origin")
	b.open()
	forced := b.give("Break it", "touch broken", "--failure-limit", "1")
	archived := b.give("Begin it", "touch begun ~/notes/begun; sleep 300")
	stashed := b.give("Hide it", "touch aside; git stash -u", "--failure-limit", "1")
	b.untilStatus(forced, client.CardStatusBlocked)
	b.wantText("the refusal", b.refused("move", forced, "done"), "will not land", "board/"+forced)
	b.board("move", forced, "done", "--force")
	b.until("the work has begun", func() bool { return b.exists("notes/begun") })
	b.board("move", archived, "archived", "--force")
	b.untilStatus(stashed, client.CardStatusBlocked)
	b.wantText("the card", b.board("show", stashed), "stash@{0}")
	b.board("move", stashed, "archived", "--force")
	b.until("only one workspace is left", func() bool { return len(b.workspaces()) == 1 })
	b.wantText("what is left", b.workspaces()[0], stashed)
	b.in(b.home, "cat-file", "-e", "board/"+forced+":broken")
	b.in(b.home, "cat-file", "-e", "board/"+archived+":begun")
	b.wantFiles("board.yaml cart.txt check.sh")
}

func TestWithLandNoneADependentStartsFromTheKeptBranch(t *testing.T) {
	b := newRepoRig(t, "land: none")
	b.open()
	first := b.give("First", "echo 1 > first")
	second := b.give("Second", "cp first second", "--after", first)
	b.untilStatus(second, client.CardStatusDone)
	b.in(b.home, "cat-file", "-e", "board/"+second+":second")
	b.wantFiles("board.yaml cart.txt check.sh")
}

func TestOnlyALaneWithTheRepoTakesItsCards(t *testing.T) {
	b := newRepoRig(t)
	b.board("repo", "set", "shop")
	card := b.create("Wait", "--repo", "Shop")
	b.wantText("the card", b.board("show", card), "Only a lane that has the repo shop")
	b.token = b.board("token", "create", "ada")
	out, _ := b.command(program, b.url, b.token, "claim", card).CombinedOutput()
	b.wantText("the refusal", string(out), "only a claim that has that repo")
}

func TestARepoThatCannotBeWorkedInSaysWhy(t *testing.T) {
	b := newRepoRig(t)
	b.check(os.Mkdir(filepath.Join(b.dir, "plain"), 0o700))
	b.in(b.dir, "init", "-q", "-b", "main", "empty")
	b.write("my shop/board.yaml", "agents:\n  ada: {runtime: shell, command: [/bin/true], once: true}\nrepos:\n"+
		"  a: {base: trunk}\n  b: {path: ../empty}\n  c: {path: ../plain}\n  d: {path: ../absent}\n  e: {remote: upstream}\n")
	b.wantText("what it said", b.up(0), "my shop has no commit on a branch trunk", "empty has no commit on a branch main", "plain is not a git repository",
		"absent, is not a folder", `has no remote "upstream"`)
}

func TestInitAddsTheRepositoryThatItIsRunIn(t *testing.T) {
	b := newRepoRig(t)
	b.check(os.Remove(filepath.Join(b.work, "board.yaml")))
	b.write("my shop/go.mod", "module shop\n")
	b.commit(b.work, "Add Go")
	b.in(b.work, "checkout", "-q", "-b", "today")
	b.env = []string{"PATH=" + agenttest.Programs(t) + ":" + workerPath()}
	b.board("init")
	b.wantText("the file", b.read("my shop/board.yaml"), "  my-shop:\n", "base: main", "check: go test ./...", "reviewer: owner")
}

func TestGoAndNpmCanBuildInACheck(t *testing.T) {
	b := newRepoRig(t, "setup: npm ci --offline --no-audit")
	b.write("my shop/go.mod", "module shop\n")
	b.write("my shop/package.json", "{}")
	b.write("my shop/package-lock.json", `{"lockfileVersion": 3, "packages": {"": {}}}`)
	b.write("my shop/check.sh", "go build -x . 2>&1 | grep -c /compile >> ~/notes/compiled; go build .")
	b.write("my shop/shop.go", "package shop\n")
	b.commit(b.work, "Add Go")
	b.open()
	b.untilStatus(b.give("Add notes", "touch notes"), client.CardStatusDone)
	if got := strings.Fields(b.read("notes/compiled")); len(got) != 2 || got[0] == "0" || got[1] != "0" {
		t.Errorf("the two runs of the check compiled %q packages", got)
	}
}

func TestEachDriverTakesACardFromTheFormToTheBase(t *testing.T) {
	eachDriver(t, func(b *agentRig) {
		b.token = b.server.OwnerToken
		b.write("project/board.yaml", "agents:\n  ada: {runtime: "+b.runtime+"}\nrepos:\n  shop: {check: sh check.sh, reviewer: owner}\n")
		b.write("project/check.sh", "[ ! -e broken ] || { echo The total is wrong; exit 1; }")
		b.in(b.work, "checkout", "-q", "-b", "main")
		b.commit(b.work, "Open the shop")
		reported := reply{Say: "Reported."}
		b.api.Script("Total it",
			reply{Shell: "echo draft > total; touch broken; echo first-$((6*7))"}, agenttest.Complete("Done."), reported,
			reply{Shell: "rm broken"}, agenttest.Complete("Mended."), reported,
			reply{Shell: "echo final > total"}, agenttest.Complete("As asked."), reported)
		b.launch("up").untilSays("Give it work")

		link := regexp.MustCompile(`/login#\w+`).FindString(b.board("login-link"))
		person := exec.CommandContext(b.t.Context(), "npx", "tsx", "e2e/give-and-review.ts", b.url+link)
		person.Dir = "../../../../web"
		if out, err := person.CombinedOutput(); err != nil {
			b.t.Fatalf("at the page: %v\n%s", err, out)
		}
		card := regexp.MustCompile(`t_\w+`).FindString(b.in(b.work, "log", "-1", "--format=%s", "main"))
		b.wantRuns(card, failed, done, done)
		b.wantText("the one conversation", b.heard(), "first-42", "The total is wrong", `"total", line 1`, "Make it final")
		b.wantText("the base", b.in(b.work, "show", "main:total"), "final")
		b.wantAllTokens(card)
	})
}
