package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"agentboard/cmd/internal/client/datadir"
	"agentboard/store/backup"
	"agentboard/store/fault"
)

func init() { register(groupData, backupVerb, restoreVerb) }

// privateVerb completes a command that works on the private PostgreSQL itself, and not through a server.
func (a *App) privateVerb(cmd *cobra.Command, run func(ctx context.Context, dir, file string) error) *cobra.Command {
	chosen := cmd.Flags().String("data-dir", "", "the server's data `FOLDER` (default: BOARD_DATA_DIR, or the usual one)")
	return a.localVerb(cmd, func(ctx context.Context, args []string) (err error) {
		if args[0] == "-" {
			return fault.New(fault.Invalid, "%s takes the name of a file, and not -", cmd.Name())
		}
		dir := *chosen
		if dir == "" && a.env("DATABASE_URL") != "" {
			return fault.New(fault.Invalid, "DATABASE_URL is set, and %s is for the private PostgreSQL; "+
				"use pg_dump and pg_restore, or name a data folder with --data-dir", cmd.Name())
		}
		if dir == "" {
			if dir, err = datadir.Dir(); err != nil {
				return err
			}
		}
		return run(ctx, dir, args[0])
	})
}

func backupVerb(a *App) *cobra.Command {
	return a.privateVerb(&cobra.Command{
		Use:   "backup FILE",
		Short: "Save the private PostgreSQL, secrets included, while it serves",
		Long: `Save the private PostgreSQL, secrets included, whether or not the server is running.
Run it on the server's machine, as the server's user.`,
		Example: "  board backup board.dump",
	}, func(ctx context.Context, dir, file string) error {
		if err := backup.Write(ctx, dir, file); err != nil {
			return err
		}
		return a.print(map[string]string{"file": file, "dataDir": dir}, fmt.Sprintf("Saved the database of %s as %s.", dir, file))
	})
}

func restoreVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Put a backup in the place of the private PostgreSQL's database",
		Long: `Put a backup in the place of the private PostgreSQL's database, whether or not the server is running.
Run it on the server's machine, as the server's user. If it fails, nothing has changed.
Revocations and spend are carried over from the database that it replaces, and the boards come back paused.`,
		Example: "  board restore board.dump --force",
	}
	force := cmd.Flags().Bool("force", false, "replace a database that holds cards or members")
	return a.privateVerb(cmd, func(ctx context.Context, dir, file string) error {
		tokenFile := filepath.Join(dir, datadir.TokenFile)
		known, _ := os.ReadFile(tokenFile) // Without one, a new token is made.
		restored, err := backup.Restore(ctx, dir, file, backup.Options{Force: *force, OwnerToken: strings.TrimSpace(string(known))})
		if err != nil {
			return err
		}
		text := fmt.Sprintf("Restored %s into %s. What it replaced is in the database %s until the next restore.\n", file, dir, backup.Previous)
		if restored.Token != "" {
			if err := os.WriteFile(tokenFile, []byte(restored.Token+"\n"), 0o600); err != nil {
				return fmt.Errorf("the backup is restored, but the owner's new token could not be saved: %w", err)
			}
			text += fmt.Sprintf("%s holds a new token of the owner's.\n", tokenFile)
		}
		return a.print(map[string]string{"file": file, "dataDir": dir, "notice": restored.Notice}, text+restored.Notice)
	})
}
