package sandbox

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"agentboard/cmd/internal/client/datadir"
	"agentboard/cmd/internal/work/sandbox/entrance"
	"agentboard/cmd/internal/work/sandbox/environment"
	"agentboard/cmd/internal/work/sandbox/keeper"
)

const (
	srtInstall = "npm install -g @anthropic-ai/sandbox-runtime"
	// srtProxyOnLinux is where srt, in the loopback that it makes there, leads to the proxy that it was given.
	srtProxyOnLinux = "127.0.0.1:3128"
	// srtProcessesOnLinux are those that must outlive a request to stop: srt, two shells, bubblewrap's two, and the two
	// that filter system calls.
	srtProcessesOnLinux = 7
)

// srt is the path of that program, of @anthropic-ai/sandbox-runtime. It can only allow and deny paths as they are.
type srt string

// srtSettings are its file of settings.
type srtSettings struct {
	Network struct {
		Allowed      [0]string `json:"allowedDomains"`
		Denied       [0]string `json:"deniedDomains"`
		HTTPProxy    int       `json:"httpProxyPort,omitempty"`
		SOCKSProxy   int       `json:"socksProxyPort,omitempty"`
		LocalBinding bool      `json:"allowLocalBinding"`
		Sockets      []string  `json:"allowUnixSockets,omitempty"`
	} `json:"network"`
	Files struct {
		DenyRead   []string `json:"denyRead"`
		AllowRead  []string `json:"allowRead"`
		AllowWrite []string `json:"allowWrite"`
		DenyWrite  []string `json:"denyWrite"`
		GitConfig  bool     `json:"allowGitConfig"`
	} `json:"filesystem"`
	// Trust lets Go programs on macOS ask the system whether a certificate is good.
	Trust bool `json:"enableWeakerNetworkIsolation"`
}

func findSRT() (backend, error) {
	program, err := exec.LookPath("srt")
	if err != nil {
		return nil, fmt.Errorf("srt is not installed; install Node 20 or later, and run `%s`", srtInstall)
	}
	dir, err := os.MkdirTemp("", "board-srt-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }() // Nothing in it is needed again.
	line, err := srt(program).wrapper(systemPlan(), Site{Dir: "/", Home: dir})
	if err != nil {
		return nil, err
	}
	if out, err := exec.CommandContext(context.Background(), line[0], append(line[1:], "true")...).CombinedOutput(); err != nil { //nolint:gosec // The arguments are our own.
		return nil, fmt.Errorf("srt cannot run here (%s); it needs ripgrep, and on Linux bubblewrap and socat", strings.TrimSpace(string(out)))
	}
	return srt(program), nil
}

func (srt) mounts() bool { return false }

func (s srt) confine(p *Process, l *layout, h *home, command *keeper.Command) (err error) {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	var temp, sockets string // The command's, and srt's own.
	for _, dir := range []*string{&temp, &sockets} {
		if *dir, err = os.MkdirTemp("/tmp", "board-"); err != nil { // A socket's path must be short.
			return err
		}
		p.onClose(func() { _ = removeAll(*dir) }) // The system clears what is left.
	}
	if l.env["HOME"], err = h.link(l.plan); err != nil {
		return fmt.Errorf("prepare the sandbox's home: %w", err)
	}
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	p.proxy.Serve(listener)

	orders := entrance.Orders{Args: command.Args, Dir: command.Dir, Proxy: listener.Addr().String()}
	if runtime.GOOS == "linux" {
		orders.Proxy, orders.Relay, command.Wrappers = srtProxyOnLinux, p.proxy.Locals(), srtProcessesOnLinux
	}
	p.useProxy(l, orders.Proxy)
	l.env["TMPDIR"], l.env["CLAUDE_CODE_TMPDIR"] = temp, temp
	l.env["PATH"] = h.withOwnPrograms(l.env["PATH"])
	orders.Env = environment.List(l.env)
	ordersFile, settingsFile := filepath.Join(h.run, "orders.json"), filepath.Join(h.run, "srt.json")
	if err := writeJSON(ordersFile, orders); err != nil {
		return err
	}
	l.plan.add(visible, sockets)
	l.plan.add(writable, temp)
	l.plan.add(visible, ordersFile)
	l.plan.add(visible, self)

	settings := s.settings(l.plan)
	settings.Network.HTTPProxy = listener.Addr().(*net.TCPAddr).Port //nolint:forcetypeassert // It listens on TCP.
	settings.Network.SOCKSProxy, settings.Network.LocalBinding, settings.Trust = settings.Network.HTTPProxy, true, true
	settings.Network.Sockets = settings.Files.AllowWrite
	// srt itself runs outside the sandbox, so it must have nothing that a worker could have changed. Its own guards are
	// for the folder that it starts in, and would keep a worker from editing files such as .gitmodules.
	command.Args = append([]string{string(s), "--settings", settingsFile, "--"}, entrance.Obeying(resolved(self), ordersFile)...)
	outside := environment.ForTools(environment.Parse(os.Environ()))
	outside["TMPDIR"] = sockets
	command.Dir, command.Env = h.run, environment.List(outside)
	return writeJSON(settingsFile, settings)
}

func (s srt) wrapper(p plan, site Site) ([]string, error) {
	content, err := json.Marshal(s.settings(p))
	if err != nil {
		return nil, err
	}
	// A file at the top of a lasting home is out of every sandbox's sight.
	file := filepath.Join(site.Home, fmt.Sprintf("srt-%.6x.json", sha256.Sum256([]byte(site.Dir))))
	// A version manager needs the person's home to find the Node that srt runs on.
	const outside, inside = `cd "$0" && exec env "$@"`, `trap : TERM INT; export HOME=/dev/null TMPDIR=/tmp/claude; cd "$0" && "$@"`
	return []string{"/bin/sh", "-c", outside, site.Home, "HOME=" + os.Getenv("HOME"), string(s), "--settings", file, "--", "/bin/sh", "-c", inside, site.Dir},
		datadir.WritePrivate(file, content)
}

// settings deny all but the system, and then allow what a plan shows.
func (s srt) settings(p plan) (settings srtSettings) {
	p.addProgram(string(s)) // A part of it runs inside.
	files := &settings.Files
	files.GitConfig, files.AllowRead, files.AllowWrite, files.DenyWrite = true, []string{}, []string{}, []string{}
	for _, dir := range []string{"/", "/private", "/private/var"} {
		entries, _ := os.ReadDir(dir) // Only macOS has the last two.
		for _, entry := range entries {
			path := filepath.Join(dir, entry.Name())
			if entry.IsDir() && p[path].access < visible && !slices.Contains([]string{"/dev", "/proc", "/private", "/private/var"}, path) {
				files.DenyRead = append(files.DenyRead, path)
			}
		}
	}
	for _, path := range p.paths() {
		switch p[path].access {
		case visible:
			files.AllowRead = append(files.AllowRead, path)
		case link:
			files.AllowRead = append(files.AllowRead, linkAllowance(path)...)
		case writable:
			files.AllowRead, files.AllowWrite = append(files.AllowRead, path), append(files.AllowWrite, path)
		case guarded:
			files.DenyWrite = append(files.DenyWrite, path)
		case hidden, private:
			files.DenyRead = append(files.DenyRead, path)
		default:
		}
	}
	return settings
}

// linkAllowance lets a link be read. On Linux srt can show one only with its folder, so that is allowed if it holds
// nothing but programs. A link to a folder is left out, since srt would allow all that is in it.
func linkAllowance(path string) []string {
	if isFolder(path) {
		return nil
	}
	entries, err := os.ReadDir(filepath.Dir(path))
	other := func(entry os.DirEntry) bool {
		return entry.Type()&os.ModeSymlink == 0 && !isProgram(filepath.Join(filepath.Dir(path), entry.Name()))
	}
	if err == nil && !slices.ContainsFunc(entries, other) {
		return []string{filepath.Dir(path)}
	}
	return []string{path}
}

func writeJSON(path string, value any) error {
	content, err := json.Marshal(value)
	return errors.Join(err, os.WriteFile(path, content, 0o600))
}
