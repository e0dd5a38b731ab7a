// Command record writes the hash of the SQL files in the working folder to
// versions.json.
package main

import (
	"log"
	"os"

	"agentboard/migrations/internal/ledger"
)

func main() {
	log.SetFlags(0)
	text, err := ledger.Refresh(os.DirFS("."))
	if err != nil {
		log.Fatal(err)
	}
	if err := os.WriteFile(ledger.File, text, 0o600); err != nil {
		log.Fatal(err)
	}
}
