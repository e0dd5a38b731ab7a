package cli

import (
	"io"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func offline(columns int) *App {
	return &App{Out: io.Discard, Err: io.Discard, Columns: columns, LookupEnv: func(string) (string, bool) { return "", false }}
}

func TestEveryVerbHasAnExampleWhoseFlagsExist(t *testing.T) {
	var check func(*cobra.Command)
	check = func(cmd *cobra.Command) {
		if cmd.Short == "" || !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%s lacks a summary or an example", cmd.CommandPath())
		}
		for line := range strings.Lines(cmd.Example) {
			_, own, _ := strings.Cut(line, cmd.CommandPath()+" ")
			own, _, _ = strings.Cut(own, " -- ")
			for word := range strings.FieldsSeq(own) {
				name, _, _ := strings.Cut(strings.TrimPrefix(word, "--"), "=")
				if strings.HasPrefix(word, "--") && !cmd.HasSubCommands() && cmd.Flags().Lookup(name) == nil {
					t.Errorf("the example of %s uses %s", cmd.CommandPath(), word)
				}
			}
		}
		for _, child := range cmd.Commands() {
			check(child)
		}
	}
	check(offline(0).root())
}

func TestATableIsAlignedAndCutOnATerminalAndWholeInAPipe(t *testing.T) {
	names := table[[]string]{columns: []string{"NAME", "TITLE"}, row: func(row []string) []string { return row }}
	rows := [][]string{{"日本語", "a\tb\nc"}, {"e\u0301", strings.Repeat("x", 40)}}
	if got, want := names.text(offline(34), rows), "NAME    TITLE\n日本語  a b c\ne\u0301       "+strings.Repeat("x", 25)+"…\n"; got != want {
		t.Errorf("on a terminal:\n%s\nwant:\n%s", got, want)
	}
	if got, want := names.text(offline(0), rows), "日本語\ta b c\ne\u0301\t"+strings.Repeat("x", 40)+"\n"; got != want {
		t.Errorf("in a pipe: %q, want %q", got, want)
	}
}

func TestTheHelpBeginsWithAFewVerbsAndSaysHowToSeeTheRest(t *testing.T) {
	help := func(args ...string) string {
		var out strings.Builder
		app := offline(0)
		app.Out = &out
		app.Run(t.Context(), args)
		return out.String()
	}
	if short := help("--help"); strings.Count(short, "\n") > 25 || !strings.Contains(short, "board help --all") || strings.Contains(short, "purge") {
		t.Errorf("the help is:\n%s", short)
	}
	for _, name := range append(firstVerbs, "purge") {
		if !strings.Contains(help("help", "--all"), "\n  "+name+" ") {
			t.Errorf("the whole help lacks %s", name)
		}
	}
}
