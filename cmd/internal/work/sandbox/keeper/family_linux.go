package keeper

import (
	"bytes"
	"fmt"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// executable still works after an upgrade has replaced the program's file.
func executable() (string, error) { return "/proc/self/exe", nil }

// adoptOrphans keeps every descendant a descendant, whatever session it starts and whichever parent leaves it.
func adoptOrphans() error {
	_ = os.WriteFile("/proc/self/comm", []byte(name), 0) // Only for ps.
	return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
}

// members lists the keeper's descendants, less the first spared generations.
func (family) members(spared int) (pids []int) {
	children := map[int][]int{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			parent := parentOf(pid)
			children[parent] = append(children[parent], pid)
		}
	}
	for generation := children[os.Getpid()]; len(generation) > 0; spared-- {
		if spared <= 0 {
			pids = append(pids, generation...)
		}
		var next []int
		for _, pid := range generation {
			next = append(next, children[pid]...)
		}
		generation = next
	}
	return pids
}

// parentOf is 0 for a process that is gone or has no parent.
func parentOf(pid int) (parent int) {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	var state string
	_, _ = fmt.Sscan(string(stat[bytes.LastIndexByte(stat, ')')+1:]), &state, &parent)
	return parent
}

// Kept reports whether this process descends from a keeper, whatever has become of its environment.
func Kept() bool {
	for pid := os.Getppid(); pid > 0; pid = parentOf(pid) {
		if line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid)); string(line) == name+"\x00" {
			return true
		}
	}
	return false
}
