package chaos

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"agentboard/store/backup"
	"agentboard/store/localpg"
	"agentboard/store/storetest"
)

const (
	hasSmallDisks = runtime.GOOS == "linux"
	diskBytes     = 512 << 20
)

// privateBoard is one server with its private PostgreSQL, for the faults that only such a board has an answer to: a full
// disk and `board restore`. Its clients work only while one of those strikes.
type privateBoard struct {
	*load
	dir, databaseURL string
	account          *syscall.Credential
	resume           func()
}

func startPrivate(t *testing.T) *privateBoard {
	t.Helper()
	p, postgres := &privateBoard{}, findInstallation(t)
	if p.dir = postgres.folder(t); hasSmallDisks {
		p.account = postgres.account
		p.dir = smallDisk(t, p.account, p.dir)
	}
	r := &replica{t: t, address: freeAddress(t), account: p.account, env: []string{
		asServer + "=1", "BOARD_DATA_DIR=" + p.dir, "DATABASE_URL=", "DATABASE_LISTEN_URL=", localpg.BinVariable + "=" + postgres.bin,
	}}
	r.spawn()
	r.await()
	read := func(name string) string {
		return strings.TrimSpace(string(must(os.ReadFile(filepath.Join(p.dir, name)))(t)))
	}
	p.load, p.databaseURL = startLoad(t, []*replica{r}, read("owner.token")), read(localpg.URLFile)
	p.resume = p.pause()
	return p
}

// smallDisk has bwrap mount a tmpfs, which needs no privilege, and returns the way into it from outside. Only account can write there.
func smallDisk(t *testing.T, account *syscall.Credential, over string) string {
	t.Helper()
	holder := exec.CommandContext(t.Context(), "bwrap", "--dev-bind", "/", "/", "--size", strconv.Itoa(diskBytes), "--tmpfs", over,
		"sh", "-c", "echo $$; read -r _")
	holder.Dir, holder.Stderr, holder.SysProcAttr = "/", os.Stderr, &syscall.SysProcAttr{Credential: account}
	input, output := must(holder.StdinPipe())(t), must(holder.StdoutPipe())(t)
	if err := holder.Start(); err != nil {
		t.Fatalf("%v; `make packages` installs it", err)
	}
	t.Cleanup(func() {
		_ = input.Close() // which ends the shell, as this process's end would
		_ = holder.Wait()
	})
	pid := must(bufio.NewReader(output).ReadString('\n'))(t)
	dir := filepath.Join("/proc", strings.TrimSpace(pid), "root", over)
	var disk syscall.Statfs_t
	if err := syscall.Statfs(dir, &disk); err != nil || float64(disk.Blocks)*float64(disk.Bsize) != diskBytes {
		t.Fatalf("%s is not the small disk: %v", dir, err)
	}
	return dir
}

// insteadOf has this board's clients work, and not the other's, through one fault.
func (p *privateBoard) insteadOf(other *load, strike func()) {
	defer other.pause()()
	p.resume()
	p.progress(10)
	strike()
	p.progress(10)
	p.awaitEvents()
	p.resume = p.pause()
}

// fillDisk takes all the room until a client is told so. A table that cannot grow fails one statement, but a log that
// cannot grow stops PostgreSQL.
func (p *privateBoard) fillDisk(logToo bool) {
	t, filler := p.t, filepath.Join(p.dir, "filler")
	attachment := must(localpg.Attach(t.Context(), localpg.Config{Dir: p.dir}))(t)
	defer attachment.Close()
	admin := storetest.Connect(t, attachment.AdminURL())
	defer admin.Close(t.Context())

	p.diskFull.Store(false)
	eventually(t, "an error says that the disk is full", func() bool {
		// Each time, since PostgreSQL may have made room.
		<-spawn(t, p.account, nil, "dd", "if=/dev/zero", "of="+filler, "oflag=append", "conv=notrunc", "bs=1M", fmt.Sprint("count=", diskBytes>>20)).ended
		return p.diskFull.Load()
	})
	if logToo {
		eventually(t, "PostgreSQL stops", func() bool {
			_, _ = admin.Exec(t.Context(), `SELECT pg_logical_emit_message(true, 'filler', ''), pg_switch_wal()`) // the last one fails
			return admin.IsClosed()
		})
		p.diskFull.Store(false)
		eventually(t, "an error still says that the disk is full", p.diskFull.Load)
	}
	if err := os.Remove(filler); err != nil {
		t.Fatal(err)
	}
}

// restore backs up, goes on, and restores, while the server and its subscribers run. Of two workers that have runs open,
// the one whose run is in the backup can finish, and the other cannot, though its card is claimed again.
func (p *privateBoard) restore() {
	t, file := p.t, filepath.Join(p.t.TempDir(), "board.dump")
	resume := p.pause()
	kept := p.claimCard(p.create(0))
	card := p.create(0)
	if err := backup.Write(t.Context(), p.dir, file); err != nil {
		t.Fatal(err)
	}
	saved := len(p.acknowledged)
	stale := p.claimCard(card)
	resume()
	p.progress(20)

	defer p.pause()()
	if restored := must(backup.Restore(t.Context(), p.dir, file, backup.Options{Force: true, OwnerToken: p.owner}))(t); restored.Token != "" {
		t.Fatal("the backup does not know the owner's token")
	}
	lost := slices.Clone(p.acknowledged[saved:])
	p.acknowledged = p.acknowledged[:saved]
	conn := must(pgx.Connect(t.Context(), p.databaseURL))(t)
	defer conn.Close(t.Context())
	var undone span
	if err := conn.QueryRow(t.Context(), `
		SELECT (SELECT max(e.cursor) FROM card_events e WHERE e.cursor < restored), restored
		FROM (SELECT max(cursor) FROM card_events WHERE kind = 'board_restored') last (restored)`).Scan(&undone.after, &undone.before); err != nil {
		t.Fatal(err)
	}
	p.undone = append(p.undone, undone)
	must(conn.Exec(t.Context(), `UPDATE boards SET paused = false`))(t)

	again := p.claimCard(card)
	next := must(strconv.ParseInt(again.Run.ID, 10, 64))(t)
	for _, w := range lost {
		if w.kind == "refusal" {
			t.Errorf("%s: %v", refused, w)
		} else if w.kind == "run" && must(strconv.ParseInt(w.value, 10, 64))(t) >= next {
			t.Fatalf("run ids go on from %d, but %s was given out before the restore", next, w.value)
		}
	}
	if answer := p.send(0, p.agent, stale.finishing("stale"), nil); answer == nil || answer.Extensions.Code != "NOT_FOUND" {
		t.Errorf("a finish from before the restore got %+v, want that there is no such run", answer)
	}
	p.finish(0, kept)
	p.finish(0, again)
}

func (l *load) claimCard(card string) *claim {
	won := l.claimWith(0, fmt.Sprintf("card: %q", card))
	if won == nil {
		l.t.Fatalf("%s cannot be claimed: %v", card, l.acknowledged[len(l.acknowledged)-1])
	}
	return won
}
