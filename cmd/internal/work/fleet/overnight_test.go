package fleet

import (
	"slices"
	"testing"

	"agentboard/cmd/internal/client"
)

func TestRecurringCardTakesTheRepoOfItsFile(t *testing.T) {
	const head = "agents: {ada: {runtime: codex}}\nrepeat:\n- {title: A, cron: '@daily'}\n- {title: B, cron: '@daily', repo: ''}\nrepos: "
	for repos, want := range map[string]string{
		"{shop: {path: ../shop}}":                      "shop",
		"{api: {path: ../api}, shop: {base: main}}":    "shop",
		"{api: {path: ../api}, shop: {path: ../shop}}": "",
	} {
		file, err := load(t, head+repos)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, r := range file.orders(nil).Repeat {
			got = append(got, client.Value(r.Repo))
		}
		if !slices.Equal(got, []string{want, ""}) {
			t.Errorf("with the repos %s, the cards have %q", repos, got)
		}
	}
}
