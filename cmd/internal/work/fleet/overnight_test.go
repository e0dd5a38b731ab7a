package fleet

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/testkit/servertest"
	"agentboard/store/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

func TestRecurringCardTakesTheRepoOfItsFile(t *testing.T) {
	t.Chdir(t.TempDir())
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

func TestTheFileBringsBackNothingThatWasRemovedAndTitlesMayRepeat(t *testing.T) {
	t.Chdir(t.TempDir())
	ctx, served := t.Context(), servertest.Start(t)
	must := func(_ any, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	board := client.New(served.URL, served.OwnerToken)
	kept := &state{Orders: map[string]orders{}, path: filepath.Join(t.TempDir(), "state.json")}
	var schedules []client.Schedule
	up := func(text, want string) {
		t.Helper()
		file, err := load(t, "agents: {ada: {runtime: codex}}\n"+text)
		must(nil, err)
		file.Path = "board.yaml"
		must(nil, roster{Fleet: Fleet{File: file, Board: board, Say: t.Logf}, state: kept, me: client.Member{Runtime: "human"}}.applyCapsAndRepeats(ctx, board))
		caps, err := client.CapList(ctx, board)
		must(nil, err)
		all, err := client.ScheduleList(ctx, board)
		must(nil, err)
		got := fmt.Sprint(len(caps.Caps))
		for _, s := range all.Schedules {
			got += " " + s.Cron
		}
		if schedules = all.Schedules; got != want {
			t.Errorf("the board has %q, want %q", got, want)
		}
	}
	const first = "caps: [{usd: 5}]\nrepeat: [{title: A, cron: '@daily'}, {title: A, cron: '@weekly'}]"
	up(first, "1 @daily @weekly")
	up(first, "1 @daily @weekly")
	must(client.CapDelete(ctx, board, client.CapDeleteInput{}))
	must(client.ScheduleDelete(ctx, board, client.ScheduleDeleteInput{Schedule: schedules[0].Id}))
	up(first, "0 @weekly")
	const second = "caps: [{usd: 6}]\nrepeat: [{title: A, cron: '@monthly'}, {title: A, cron: '@weekly'}]"
	up(second, "1 @weekly @monthly")
	up("caps: [{usd: 6}]\nrepeat: [{title: A, cron: '@monthly'}]", "1 @monthly")

	served = servertest.Start(t)
	board = client.New(served.URL, served.OwnerToken)
	up(second, "1 @monthly @weekly") // A new board lacks them, though nobody removed them.
}
