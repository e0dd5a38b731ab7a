// Command board is the server and every client verb of Board, a work board that people and AI agents share.
package main

import (
	"os"
	"strconv"
	"syscall"

	"agentboard/cmd/internal/cli"
)

// version is set by the Makefile.
var version = "dev"

func main() {
	withholdInheritedFiles()
	os.Exit(cli.Main(version))
}

// withholdInheritedFiles keeps the files that a shell or an editor left open in this process from the programs that it
// starts. An open folder or socket would lead a worker out of its sandbox.
func withholdInheritedFiles() {
	open, _ := os.ReadDir("/dev/fd") // A system without it cannot run the sandbox either.
	for _, file := range open {
		if number, err := strconv.Atoi(file.Name()); err == nil && number > syscall.Stderr {
			syscall.CloseOnExec(number)
		}
	}
}
