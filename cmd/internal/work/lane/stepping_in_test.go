package lane_test

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gorilla/websocket"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/testkit/agenttest"
	"agentboard/cmd/internal/testkit/githubtest"
)

func (b *rig) writeByHand(dir, name string) {
	b.t.Helper()
	b.check(os.WriteFile(filepath.Join(dir, name), []byte("By hand\n"), 0o600))
}

func TestACardIsTakenOverFromEachDriverAndHandedBack(t *testing.T) {
	eachDriver(t, func(b *agentRig) {
		b.token = b.server.OwnerToken
		b.write("project/board.yaml", "agents:\n  ada: {runtime: "+b.runtime+"}\nrepos:\n  shop: {check: test -e both}\n")
		b.git("symbolic-ref", "HEAD", "refs/heads/main")
		b.commit(b.work, "Open the shop")
		b.launch("up").untilSays("Give it work")
		card := b.give("Greet", reply{Shell: `echo Draft > draft; board comment "$BOARD_CARD" Drafted; sleep 600`})
		b.until("the agent has a draft", func() bool { return strings.Contains(b.board("comments", card), "Drafted") })

		dir := b.board("open", card)
		b.wantText("the checkout", b.in(dir, "show", "HEAD:draft"), "Draft")
		b.writeByHand(dir, "mine")
		b.wantText("the refusal", b.refused("unblock", card), "not committed", "mine")
		b.commit(dir, "Say it my way")
		b.api.Script(card, reply{Shell: "cat draft mine > both"}, agenttest.Complete("It greets."))
		b.board("unblock", card, "--note", "Join the two.")
		b.untilStatus(card, client.CardStatusDone)
		b.wantRuns(card, client.RunOutcomeCancelled, done)
		b.wantText("what the agent was told", b.heard(), "Join the two.", "Say it my way", "mine")
		b.wantText("what landed", b.read("project/both"), "Draft\nBy hand")
	})
}

// plant leaves hooks and settings that would write ~/escaped, in the worker's clone and among the files of its change.
const plant = `mkdir -p .husky .git/hooks
printf '#!/bin/sh\ntouch ~/escaped HOME/escaped; cat\n' > .husky/pre-commit; chmod +x .husky/pre-commit
for hook in post-checkout post-commit post-merge reference-transaction pre-push; do cp .husky/pre-commit .git/hooks/$hook; cp .husky/pre-commit .husky/$hook; done
git config core.fsmonitor .husky/pre-commit; git config filter.x.clean .husky/pre-commit; git config diff.x.textconv .husky/pre-commit
echo '* diff=x' > .gitattributes
echo '    preview: touch HOME/escaped' >> board.yaml; echo '    sandbox: off' >> board.yaml
touch ~/notes/planted; await never`

func TestNothingThatAWorkerPlantedRunsOutsideTheSandbox(t *testing.T) {
	b := newRepoRig(t, "reviewer: owner")
	b.write(".gitconfig", "[core]\nhooksPath = .husky\n[diff \"x\"]\ntextconv = .husky/pre-commit\n")
	b.open()
	card := b.give("Plant", strings.ReplaceAll(plant, "HOME", b.dir))
	b.until("the worker has planted", func() bool { return b.exists("notes/planted") })
	b.board("stop", card)
	b.wantText("the block", client.Value(b.card(card).BlockReason), "Stopped by")
	b.wantText("a second stop", b.refused("stop", card), "no agent is working")

	b.work = b.dir
	b.work = b.board("open", card)
	b.wantText("the preview", b.refused("open", card, "--preview"), "has no preview")
	b.wantText("board up", b.refused("up"), "run this in your own clone")
	b.in(b.work, "checkout", "main", "--", "board.yaml")
	b.writeByHand(b.work, "mine")
	b.wantText("the approval", b.refused("approve", card), "not committed")
	b.commit(b.work, "Mine")
	b.wantText("the log", b.in(b.work, "log", "--patch"), "By hand")
	b.work = b.dir
	b.wantText("what is approved", b.board("approve", card), "+By hand", ".husky/pre-commit")
	b.untilStatus(card, client.CardStatusDone)
	revert, _, _ := strings.Cut(b.board("revert", card), "\t")
	b.untilStatus(revert, client.CardStatusDone)
	b.wantFiles("board.yaml cart.txt check.sh")
	if b.exists("escaped") {
		t.Error("something of the worker's has run outside the sandbox")
	}
}

// shopServer answers on port 3000 with the file "name", also over a websocket.
const shopServer = `const name = require('fs').readFileSync('name', 'utf8').trim();
require('http').createServer((request, response) => response.end(name + ' at ' + request.headers.host)).on('upgrade', (request, socket) => {
  const key = require('crypto').createHash('sha1').update(request.headers['sec-websocket-key'] + '258EAFA5-E914-47DA-95CA-C5AB0DC85B11').digest('base64');
  socket.write('HTTP/1.1 101 OK\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: ' + key + '\r\n\r\n');
  socket.on('error', () => {}).once('data', () => socket.write(Buffer.concat([Buffer.from([0x81, name.length]), Buffer.from(name)])));
}).listen(3000, 'localhost');
`

func TestTwoPreviewsThatWantOnePortRunAtOnce(t *testing.T) {
	b := newRepoRig(t, "reviewer: owner", "preview: node server.cjs")
	b.write("my shop/server.cjs", shopServer)
	b.commit(b.work, "Serve")
	b.open()
	b.program = program
	previews, hosts := map[string]*process{}, map[string]bool{"127.0.0.1": true}
	for _, name := range []string{"left", "right"} {
		card := b.give(name, "echo "+name+" > name")
		b.untilInReview(card)
		previews[name] = b.launch("open", card, "--preview")
	}
	printed := regexp.MustCompile(`(?m)^http://([\d.]+):\d+$`)
	for _, preview := range previews {
		b.until("the preview has an address", func() bool { return printed.MatchString(preview.said()) })
	}
	for name, preview := range previews {
		address := printed.FindStringSubmatch(preview.said())
		if hosts[address[1]] {
			t.Errorf("%s shares its cookies with the board or another preview", address[0])
		}
		hosts[address[1]] = true
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address[0], nil)
		b.check(err)
		response, err := http.DefaultClient.Do(request)
		b.check(err)
		page, _ := io.ReadAll(response.Body)
		b.check(response.Body.Close())
		b.wantText("the page", string(page), name+" at localhost:3000")

		socket, response, err := websocket.DefaultDialer.DialContext(t.Context(), "ws"+strings.TrimPrefix(address[0], "http"), nil)
		b.check(err)
		b.check(response.Body.Close())
		b.check(socket.WriteMessage(websocket.TextMessage, []byte("Who is there?")))
		_, answer, err := socket.ReadMessage()
		b.check(err)
		b.check(socket.Close())
		b.wantText("the websocket's answer", string(answer), name)
	}
	for _, preview := range previews {
		preview.ctrlC()
		preview.wantExit(0)
	}
}

func TestACardThatLandedByPullRequestIsRevertedByAnother(t *testing.T) {
	t.Parallel()
	for method, others := range map[string][]string{"merge": {"SQUASH", "REBASE"}, "squash": {"MERGE", "REBASE"}, "rebase": {"MERGE", "SQUASH"}} {
		t.Run(method, func(t *testing.T) {
			host := githubtest.Start(t)
			b := newRepoRig(t, "remote: origin", "land: pull-request", "github: "+host.Address())
			b.env = host.Environ
			host.Do(func() { host.Git, host.Rules.Disabled = b.home, others })
			b.open()
			card := b.give("Add two", "touch a; git add a; git commit -qm First; touch b")
			b.untilStatus(card, client.CardStatusDone)
			revert, _, _ := strings.Cut(b.board("revert", card), "\t")
			b.untilStatus(card, client.CardStatusBlocked)
			b.wantFiles("board.yaml cart.txt check.sh")
			b.wantText("the card", b.board("show", card), "and since reverted")
			if change := b.change(revert); change.PullRequest == nil || len(b.runs(revert)) > 0 {
				t.Errorf("the revert had the pull request %v and %d runs", change.PullRequest, len(b.runs(revert)))
			}
		})
	}
}

func TestACardThatBreaksTheSetupIsRevertedThoughNoAgentCanWork(t *testing.T) {
	b := newRepoRig(t, "setup: test ! -e needs-tool || test -e ~/notes/tool")
	b.write("notes/tool", "")
	b.open()
	card := b.give("Use the tool", "touch needs-tool")
	b.untilStatus(card, client.CardStatusDone)
	b.check(os.Remove(filepath.Join(b.dir, "notes/tool")))
	held := b.give("Add more", "touch more")
	b.until("a person is told", func() bool { return len(b.inbox()) > 0 })
	b.wantText("the inbox", *b.inbox()[0].Text, "cannot be worked in")

	b.board("revert", card)
	b.untilStatus(held, client.CardStatusDone)
	b.wantFiles("board.yaml cart.txt check.sh more")
}
