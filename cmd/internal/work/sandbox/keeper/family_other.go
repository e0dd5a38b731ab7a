//go:build !linux

package keeper

import (
	"os"
	"syscall"
)

func executable() (string, error) { return os.Executable() }

// adoptOrphans does nothing here, so a process that leaves the command's group is out of reach.
func adoptOrphans() error { return nil }

// members names the command's process group, while that has a member.
func (f family) members(int) []int {
	if syscall.Kill(-f.root, 0) != nil {
		return nil
	}
	return []int{-f.root}
}

// Kept reports whether this process descends from a keeper. Only Linux can tell.
func Kept() bool { return false }
