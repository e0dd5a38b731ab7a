package sandbox

import (
	"io/fs"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// system lists the folders of installed programs and of their settings, on Linux and then on macOS. The rest of the
// machine is left out, and with it the places where services keep their data and their sockets.
var system = strings.Fields(`
	/usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /opt /sys /snap /nix/store /gnu/store /run/current-system /home/linuxbrew
	/System /Library /Applications /private/var/db /private/var/select`)

// privateSettings are those under /etc that this user can read and others cannot. For root they include keys and passwords.
var privateSettings = sync.OnceValue(func() (paths []string) {
	_ = filepath.WalkDir(resolved("/etc"), func(path string, entry fs.DirEntry, err error) error { // What we cannot list, no worker can.
		if err != nil || entry.Type()&fs.ModeSymlink != 0 {
			return nil
		}
		if info, err := entry.Info(); err == nil && info.Mode()&0o004 == 0 && unix.Access(path, unix.R_OK) == nil {
			if paths = append(paths, path); entry.IsDir() {
				return fs.SkipDir
			}
		}
		return nil
	})
	return paths
})

// systemPlan is what every sandbox starts from.
func systemPlan() plan {
	p := plan{"/tmp": {access: temporary}, "/var/tmp": {access: temporary}}
	for _, path := range system {
		p.add(visible, path)
	}
	for _, path := range privateSettings() {
		p.hide(path)
	}
	return p
}
