package lane_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"agentboard/cmd/internal/client"
)

// repoRig is a rig with the repo shop, in a folder with a space in its name. Its check fails while there is a file "broken",
// or both "left" and "right". Each agent runs the script that was given with its card. Scripts and checks can write to ~/notes.
type repoRig struct {
	*rig
	// home is where the base is: the person's repository, or a bare remote.
	home string
}

const (
	shopFile = `agents:
  ada: &script {runtime: shell, command: [sh, -c, '. ~/notes/work.sh'], done-on-exit: true, concurrency: 4, lease: 20s, writable: [~/notes]}
  eve: *script
repos:
  shop:
    check: sh check.sh
    writable: [~/notes]
`
	shopCheck = `git rev-parse HEAD >> ~/notes/checked
[ ! -e broken ] || { echo "The total is wrong"; exit 1; }
[ ! -e left ] || [ ! -e right ] || { echo "Left and right disagree"; exit 1; }
`
	shopWorker = `cat > ~/notes/$BOARD_CARD.brief
echo >> ~/notes/$BOARD_CARD.rounds
round=$(wc -l < ~/notes/$BOARD_CARD.rounds)
await() { until [ -e ~/notes/$1 ]; do sleep 0.1; done; }
await $BOARD_CARD.sh
. ~/notes/$BOARD_CARD.sh
`
)

// newRepoRig takes further keys of the repo's.
func newRepoRig(t *testing.T, keys ...string) *repoRig {
	t.Helper()
	b := &repoRig{rig: newRig(t)}
	b.token, b.work = b.server.OwnerToken, filepath.Join(b.dir, "my shop")
	b.home = b.work
	b.write("notes/work.sh", shopWorker)
	b.write("my shop/check.sh", shopCheck)
	b.write("my shop/cart.txt", "one\ntwo\nthree\n")
	file := shopFile
	for _, key := range keys {
		file += "    " + key + "\n"
	}
	b.write("my shop/board.yaml", file)
	b.board("board", "edit", "main", "--backoff", "0")
	b.in(b.work, "init", "-q", "-b", "main")
	b.commit(b.work, "Open the shop")
	if strings.Contains(file, "remote: origin") {
		b.home = filepath.Join(b.dir, "the remote.git")
		b.in(b.dir, "clone", "-q", "--bare", b.work, b.home)
		b.in(b.work, "remote", "add", "origin", b.home)
	}
	return b
}

// in runs git as the person, who has told git no name.
func (b *rig) in(dir string, args ...string) string {
	b.t.Helper()
	out, err := b.tryIn(dir, args...)
	if err != nil {
		b.t.Fatalf("git %q: %v\n%s", args, err, out)
	}
	return out
}

func (b *rig) tryIn(dir string, args ...string) (string, error) {
	cmd := exec.CommandContext(b.t.Context(), "git", append([]string{"-c", "user.name=Person", "-c", "user.email=person@example.com"}, args...)...)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + b.dir}
	out, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(out)), err
}

func (b *rig) commit(dir, subject string) {
	b.t.Helper()
	b.in(dir, "add", "--all")
	b.in(dir, "commit", "-q", "-m", subject)
}

func (b *repoRig) open() *process {
	b.t.Helper()
	up := b.launch("up")
	up.untilSays("Give it work")
	return up
}

// give creates a card from inside the repository.
func (b *repoRig) give(title, script string, flags ...string) string {
	b.t.Helper()
	return b.script(b.create(title, flags...), script)
}

func (b *repoRig) script(card, script string) string {
	b.t.Helper()
	b.write("notes/next", script)
	b.check(os.Rename(filepath.Join(b.dir, "notes/next"), filepath.Join(b.dir, "notes", card+".sh")))
	return card
}

func (b *repoRig) brief(card string) string { return b.read("notes/" + card + ".brief") }

func (b *rig) change(card string) client.ChangeDetail {
	b.t.Helper()
	answer, err := client.ChangeShow(b.t.Context(), b.owner, card)
	b.check(err)
	return client.Value(answer.Card.Change)
}

func (b *rig) untilInReview(card string) {
	b.t.Helper()
	b.until(card+" has a change in review", func() bool { return b.change(card).State == client.ChangeStateReview })
}

func (b *rig) untilNote(card, text string) {
	b.t.Helper()
	b.until("its note has "+text, func() bool { return strings.Contains(client.Value(b.change(card).Note), text) })
}

// queueTogether has cards worked and reviewed, and lets them into the queue at one moment.
func (b *repoRig) queueTogether(cards ...string) {
	b.t.Helper()
	for _, card := range cards {
		b.untilInReview(card)
	}
	b.board("pause", "--board", "main")
	for _, card := range cards {
		b.board("move", card, "done")
	}
	b.write("notes/checked", "")
	b.board("repo", "set", "shop", "--clear", "reviewer")
	b.board("resume", "--board", "main")
}

func (b *repoRig) wantFiles(want string) {
	b.t.Helper()
	if got := strings.Fields(b.in(b.home, "ls-tree", "-r", "--name-only", "main")); strings.Join(got, " ") != want {
		b.t.Errorf("the base has %q, want %q", got, want)
	}
}

func (b *repoRig) workspaces() []string {
	found, err := filepath.Glob(filepath.Join(b.dir, ".local/state/board/repos/*/cards/*"))
	b.check(err)
	return found
}

func (b *rig) inbox() []client.InboxItem {
	b.t.Helper()
	var items []client.InboxItem
	b.check(json.Unmarshal([]byte(b.board("inbox", "--json")), &items))
	return items
}

// refused runs a verb as the owner, and returns what it printed as it failed.
func (b *rig) refused(args ...string) string {
	b.t.Helper()
	out, err := b.command(program, b.server.URL, b.server.OwnerToken, args...).CombinedOutput()
	if err == nil {
		b.t.Fatalf("board %q was not refused:\n%s", args, out)
	}
	return string(out)
}
