// Command board is the server and every client verb of Board, a work board that people and AI agents share.
package main

import (
	"os"

	"agentboard/cmd/internal/cli"
)

// version is set by the Makefile.
var version = "dev"

func main() { os.Exit(cli.Main(version)) }
