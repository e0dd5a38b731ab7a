package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"agentboard/cmd/internal/work/sandbox/entrance"
	"agentboard/cmd/internal/work/sandbox/environment"
	"agentboard/cmd/internal/work/sandbox/keeper"
	"agentboard/cmd/internal/work/sandbox/network"
)

const (
	// bubblewrapProcesses are its own above the command: one outside the sandbox, and its init.
	bubblewrapProcesses = 2
	// proxyAddress is on the sandbox's own loopback, at a port that Linux never hands out by itself.
	proxyAddress = "127.0.0.1:61080"
	// appArmorRule is 1 where Ubuntu keeps user namespaces from programs that have no profile.
	appArmorRule = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns"
)

// isolation takes root's capabilities too, with which it could undo any mount.
var isolation = []string{"--unshare-pid", "--unshare-ipc", "--unshare-net", "--die-with-parent", "--cap-drop", "ALL"}

var (
	usualDevices = []string{"--dev", "/dev"}
	// devicesForLowPorts let the sandbox listen below port 1024. They lack terminals, for whose sake bubblewrap would put
	// the command in a second user namespace, where a capability does not reach the network.
	devicesForLowPorts = strings.Fields(`--cap-add CAP_NET_BIND_SERVICE --tmpfs /dev --dir /dev/shm
		--dev-bind /dev/null /dev/null --dev-bind /dev/zero /dev/zero --dev-bind /dev/random /dev/random --dev-bind /dev/urandom /dev/urandom
		--symlink /proc/self/fd /dev/fd --symlink fd/0 /dev/stdin --symlink fd/1 /dev/stdout --symlink fd/2 /dev/stderr`)
)

// bubblewrap is the path of that program.
type bubblewrap string

func findBubblewrap() (backend, error) {
	program, err := exec.LookPath("bwrap")
	if err != nil {
		return nil, errors.New("bubblewrap is not installed; install it, as with `sudo apt install bubblewrap` or `sudo dnf install bubblewrap`")
	}
	b := bubblewrap(program)
	line := append(b.commandLine(systemPlan(), usualDevices, os.DevNull, "/"), "/bin/sh", "-c", ":")
	out, err := exec.CommandContext(context.Background(), line[0], line[1:]...).CombinedOutput() //nolint:gosec // The arguments are our own.
	if err != nil {
		rule, _ := os.ReadFile(appArmorRule) // Most systems have none.
		return nil, b.cannotRun(string(bytes.TrimSpace(out)), bytes.HasPrefix(rule, []byte("1")))
	}
	return b, nil
}

func (b bubblewrap) cannotRun(said string, appArmor bool) error {
	if !appArmor {
		return fmt.Errorf("bubblewrap cannot run here (%s); it needs user namespaces, which a container must be started with, "+
			"and which `sysctl user.max_user_namespaces` must allow", said)
	}
	return fmt.Errorf(`bubblewrap cannot run here (%s), because AppArmor keeps user namespaces from it; allow them with:
  echo 'abi <abi/4.0>, profile bwrap %s flags=(unconfined) { userns, }' | sudo tee /etc/apparmor.d/bwrap
  sudo apparmor_parser --replace /etc/apparmor.d/bwrap`, said, resolved(string(b)))
}

func (bubblewrap) mounts() bool { return true }

func (b bubblewrap) confine(p *Process, l *layout, h *home, command *keeper.Command) error {
	forwards, hosts := forwarding(p.proxy)
	// A hidden file is covered with an empty one, since `git add --all` would refuse /dev/null.
	empty := filepath.Join(h.run, "empty")
	err := errors.Join(
		os.WriteFile(empty, nil, 0o600), h.mount(l.plan, command.Dir),
		l.plan.extend("/etc/hosts", hosts, h.run), l.plan.extend("/etc/passwd", missingUser(l.env), h.run),
	)
	if err != nil {
		return fmt.Errorf("prepare the sandbox's files: %w", err)
	}
	p.useProxy(l, proxyAddress)
	addresses := append([]string{proxyAddress}, slices.Sorted(maps.Keys(forwards))...)
	enter, files, err := entrance.Listening(addresses, func(address string, listener net.Listener) {
		if address == proxyAddress {
			p.proxy.Serve(listener)
		} else {
			p.proxy.Forward(listener, forwards[address])
		}
	})
	if err != nil {
		return err
	}
	devices := usualDevices
	if slices.ContainsFunc(addresses, entrance.Privileged) {
		devices = devicesForLowPorts
	}
	line := b.commandLine(l.plan, devices, empty, command.Dir)
	command.Args, command.Files, command.Wrappers = slices.Concat(line, enter, command.Args), files, bubblewrapProcesses
	command.Dir, command.Env = "/", environment.List(l.env)
	return nil
}

// forwarding says where each address on the sandbox's loopback leads. A service on another machine gets an address there
// too, and the line for /etc/hosts by which its clients find that.
func forwarding(proxy *network.Proxy) (forwards map[string]string, hosts string) {
	forwards, addresses := map[string]string{}, map[string]string{}
	for _, local := range proxy.Locals() {
		forwards[local] = local
	}
	for _, service := range proxy.Services() {
		host, port, _ := net.SplitHostPort(service)
		if n := len(addresses); addresses[host] == "" {
			addresses[host] = fmt.Sprintf("127.61.%d.%d", n/254, n%254+1)
			hosts += addresses[host] + " " + host + "\n"
		}
		forwards[net.JoinHostPort(addresses[host], port)] = service
	}
	return forwards, hosts
}

// missingUser is a line for /etc/passwd if this user comes from a directory service, whose socket the sandbox lacks.
func missingUser(env map[string]string) string {
	users, _ := os.ReadFile("/etc/passwd")
	for line := range strings.Lines(string(users)) {
		if fields := strings.Split(line, ":"); len(fields) > 2 && fields[2] == strconv.Itoa(os.Getuid()) {
			return ""
		}
	}
	return fmt.Sprintf("%s:x:%d:%d::%s:/bin/sh\n", cmp.Or(env["USER"], "worker"), os.Getuid(), os.Getgid(), env["HOME"])
}

// extend shows a copy of one of the system's files, with these lines before its own. It keeps the copy in dir.
func (p plan) extend(path, lines, dir string) error {
	if lines == "" {
		return nil
	}
	content, err := os.ReadFile(path)
	copied := filepath.Join(dir, filepath.Base(path))
	p.put(resolved(path), mount{visible, copied})
	return errors.Join(err, os.WriteFile(copied, append([]byte(lines), content...), 0o600)) //nolint:gosec // The names are our own.
}

func (b bubblewrap) wrapper(p plan, site Site) ([]string, error) {
	return b.commandLine(p, usualDevices, os.DevNull, site.Dir), nil
}

// commandLine ends where the command begins.
func (b bubblewrap) commandLine(p plan, devices []string, emptyFile, dir string) []string {
	line, sealed := append([]string{string(b)}, isolation...), []string{"--remount-ro", "/"}
	if p["/"].access >= visible {
		line, sealed = append(line, p["/"].arguments("/", emptyFile)...), nil
	}
	line = slices.Concat(line, devices, []string{"--proc", "/proc"})
	for _, path := range p.paths() {
		if path == "/" {
			continue
		}
		if line = append(line, p[path].arguments(path, emptyFile)...); p[path].access == hidden && isFolder(path) {
			sealed = append(sealed, "--remount-ro", path)
		}
	}
	return slices.Concat(line, sealed, []string{"--chdir", dir, "--"})
}

func (m mount) arguments(path, emptyFile string) []string {
	switch {
	case m.access == link:
		return []string{"--symlink", m.source, path}
	case m.access == temporary, m.access == hidden && isFolder(path):
		return []string{"--tmpfs", path}
	case m.access == hidden:
		return []string{"--ro-bind", emptyFile, path}
	case m.access == writable && within(path, "/dev"):
		return []string{"--dev-bind", m.source, path}
	case m.access == writable, m.access == private:
		return []string{"--bind", m.source, path}
	}
	return []string{"--ro-bind-try", m.source, path} // The person may be upgrading a toolchain at this moment.
}
