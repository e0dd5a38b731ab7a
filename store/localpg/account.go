package localpg

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"syscall"
)

// account is the system user that PostgreSQL runs as: this process's own,
// unless that is root, which PostgreSQL refuses.
type account struct {
	credential *syscall.Credential // nil for this process's own
}

// chooseAccount keeps to the owner of an existing cluster.
func chooseAccount(cluster string) (account, error) {
	if os.Geteuid() != 0 {
		return account{}, nil
	}
	if info, err := os.Stat(cluster); err == nil {
		if owner := ownerOf(info); owner.Uid != 0 {
			return account{owner}, nil
		}
	}
	for _, name := range []string{"board", "postgres", "nobody"} {
		found, err := user.Lookup(name)
		if err != nil {
			continue
		}
		var credential syscall.Credential
		if _, err := fmt.Sscan(found.Uid+" "+found.Gid, &credential.Uid, &credential.Gid); err == nil {
			return account{&credential}, nil
		}
	}
	return account{}, errors.New("PostgreSQL cannot run as root, and there is no other account for it: add a user named board")
}

func ownerOf(info fs.FileInfo) *syscall.Credential {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return &syscall.Credential{Uid: stat.Uid, Gid: stat.Gid}
	}
	return &syscall.Credential{}
}

// grantAccess gives the account its private folder, and a way to it through the data
// folder, whose files it still cannot list or read.
func (a account) grantAccess(dataFolder, private string) error {
	if a.credential == nil {
		return nil
	}
	resolved, err := filepath.EvalSymlinks(dataFolder)
	if err != nil {
		return err
	}
	for dir := filepath.Dir(resolved); dir != "/"; dir = filepath.Dir(dir) {
		if info, err := os.Stat(dir); err == nil && !a.canEnter(info) {
			return fmt.Errorf("PostgreSQL cannot run as root, and its account (user id %d) cannot enter %s: set BOARD_DATA_DIR to a folder outside it, such as /var/lib/board",
				a.credential.Uid, dir)
		}
	}
	info, err := os.Stat(dataFolder)
	if err != nil {
		return err
	}
	if !a.canEnter(info) {
		if err := os.Chmod(dataFolder, info.Mode()|0o011); err != nil {
			return err
		}
	}
	return a.own(private)
}

func (a account) canEnter(dir fs.FileInfo) bool {
	switch owner := ownerOf(dir); {
	case owner.Uid == a.credential.Uid:
		return dir.Mode()&0o100 != 0
	case owner.Gid == a.credential.Gid:
		return dir.Mode()&0o010 != 0
	default:
		return dir.Mode()&0o001 != 0
	}
}

func (a account) own(path string) error {
	if a.credential == nil {
		return nil
	}
	return os.Lchown(path, int(a.credential.Uid), int(a.credential.Gid))
}

// writeFile durably writes a file that only the account can read.
func (a account) writeFile(path, text string) error {
	file, err := os.OpenFile(filepath.Clean(path), os.O_CREATE|os.O_WRONLY|os.O_TRUNC|syscall.O_NOFOLLOW, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Sync(), file.Close(), a.own(path))
}
