package chaos

import (
	"context"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"agentboard/store/storetest"
)

// installation is the PostgreSQL that the other tests use, and the account that it runs as.
type installation struct {
	bin     string
	account *syscall.Credential
}

func findInstallation(t *testing.T) (found installation) {
	t.Helper()
	var data string
	if err := storetest.Connect(t, storetest.Superuser(t, storetest.Empty(t))).QueryRow(t.Context(),
		`SELECT setting, current_setting('data_directory') FROM pg_config WHERE name = 'BINDIR'`).Scan(&found.bin, &data); err != nil {
		t.Fatal(err)
	}
	if stat := must(os.Stat(data))(t).Sys().(*syscall.Stat_t); os.Geteuid() == 0 {
		found.account = &syscall.Credential{Uid: stat.Uid, Gid: stat.Gid}
	}
	return found
}

// folder is one that only the installation's account can enter.
func (i installation) folder(t *testing.T) string {
	t.Helper()
	dir := storetest.DataDir(t)
	if i.account != nil {
		if err := os.Chown(dir, int(i.account.Uid), int(i.account.Gid)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

type node struct {
	*process
	dir, address string
}

func (n *node) adminURL() string {
	return "postgres://postgres@" + n.address + "/postgres?sslmode=disable"
}

// cluster is a primary with fsync on and a synchronous standby. Servers reach it through two proxies.
type cluster struct {
	installation
	t                *testing.T
	primary, standby *node
	requests, listen *proxy
}

func startCluster(t *testing.T) *cluster {
	t.Helper()
	c := &cluster{installation: findInstallation(t), t: t}
	c.primary = &node{dir: c.folder(t), address: freeAddress(t)}
	c.run("initdb", "--pgdata", c.primary.dir, "--username", "postgres", "--auth", "trust", "--encoding", "UTF8", "--locale", "C", "--no-sync")
	c.start(c.primary)
	c.addStandby()
	storetest.Exec(t, c.primary.adminURL(), `CREATE ROLE board LOGIN CREATEROLE`)
	storetest.Exec(t, c.primary.adminURL(), `CREATE DATABASE board OWNER board`)
	c.requests, c.listen = newProxy(t, c.primary.address), newProxy(t, c.primary.address)
	return c
}

func boardURL(address string) string { return "postgres://board@" + address + "/board?sslmode=disable" }

func (c *cluster) run(program string, args ...string) {
	p := spawn(c.t, c.account, nil, filepath.Join(c.bin, program), args...)
	if <-p.ended; !p.command.ProcessState.Success() {
		c.t.Fatalf("%s: %s", program, p.command.ProcessState)
	}
}

// start tries until it works: a killed postmaster's children take a moment to notice, and hold its place till then.
func (c *cluster) start(n *node) {
	_, port, _ := net.SplitHostPort(n.address)
	eventually(c.t, "PostgreSQL answers", func() bool {
		if n.process == nil || !n.running() {
			n.process = spawn(c.t, c.account, nil, filepath.Join(c.bin, "postgres"), "-D", n.dir, "-p", port,
				"-c", "listen_addresses=127.0.0.1", "-c", "unix_socket_directories=", "-c", "shared_buffers=32MB",
				"-c", "dynamic_shared_memory_type=mmap", "-c", "synchronous_standby_names=*", "-c", "wal_keep_size=256MB",
				"-c", "wal_retrieve_retry_interval=200ms")
		}
		return holds(c.t.Context(), n, "true")
	})
}

func holds(ctx context.Context, n *node, condition string) (yes bool) {
	conn, err := pgx.Connect(ctx, n.adminURL())
	if err != nil {
		return false
	}
	defer conn.Close(ctx)
	return conn.QueryRow(ctx, "SELECT "+condition).Scan(&yes) == nil && yes
}

func (c *cluster) addStandby() {
	c.standby = &node{dir: c.folder(c.t), address: freeAddress(c.t)}
	c.run("pg_basebackup", "--dbname", c.primary.adminURL(), "--pgdata", c.standby.dir,
		"--write-recovery-conf", "--checkpoint", "fast", "--no-sync", "--no-manifest")
	c.start(c.standby)
	c.awaitStandby()
}

func (c *cluster) awaitStandby() {
	eventually(c.t, "the standby is synchronous", func() bool {
		return holds(c.t.Context(), c.primary, "EXISTS (SELECT FROM pg_stat_replication WHERE sync_state = 'sync' AND state = 'streaming')")
	})
}

func (c *cluster) point(address string) {
	c.requests.point(address)
	c.listen.point(address)
}

// crash kills the primary as a power cut would, its connections with it, and brings it back.
func (c *cluster) crash() {
	c.point("")
	c.primary.kill()
	c.start(c.primary)
	c.awaitStandby()
	c.point(c.primary.address)
}

// failOver loses the primary for good.
func (c *cluster) failOver() {
	c.point("")
	c.primary.kill()
	_ = os.RemoveAll(c.primary.dir) // so that a long run's do not pile up; the test's end tries again
	c.primary = c.standby
	storetest.Exec(c.t, c.primary.adminURL(), `SELECT pg_promote()`)
	c.addStandby()
	c.point(c.primary.address)
}
