// Command record writes the hash of the SQL files in the working folder to
// versions.json.
package main

import (
	"flag"
	"log"
	"os"

	"agentboard/migrations/internal/ledger"
)

func main() {
	log.SetFlags(0)
	release := flag.Bool("release", false, "also mark the last version as released")
	flag.Parse()
	text, err := ledger.Refresh(os.DirFS("."), *release)
	if err != nil {
		log.Fatal(err)
	}
	if err := os.WriteFile(ledger.File, text, 0o600); err != nil {
		log.Fatal(err)
	}
}
