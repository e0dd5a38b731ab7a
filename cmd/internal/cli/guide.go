package cli

import (
	_ "embed" // for the guide
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
)

func init() { register(groupConnect, guideVerb) }

//go:embed guide.md
var guide string

const skillHeader = `---
name: board
description: Claim, report on and finish cards on the team's work board with the board command. Use when asked to work from the board, when a card id such as t_3f9a is mentioned, or when BOARD_CARD is set.
---

`

func guideVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "guide",
		Short: "Print a short briefing for an agent's instructions, or write it as a skill",
		Example: `  board guide >> AGENTS.md
  board guide --skill .claude/skills`,
		Args: usageArguments,
	}
	skills := cmd.Flags().String("skill", "", "write board/SKILL.md in this `DIR` of skills, replacing any that is there")
	cmd.RunE = func(*cobra.Command, []string) error {
		if *skills == "" {
			return a.print(nil, guide)
		}
		path := filepath.Join(*skills, "board", "SKILL.md")
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil { //nolint:gosec // A skill is no secret.
			return fmt.Errorf("write the skill: %w", err)
		}
		if err := os.WriteFile(path, []byte(skillHeader+guide), 0o644); err != nil { //nolint:gosec // As above.
			return fmt.Errorf("write the skill: %w", err)
		}
		return a.print(nil, "Wrote "+path)
	}
	return cmd
}
