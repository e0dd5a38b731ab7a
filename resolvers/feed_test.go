package resolvers_test

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"agentboard/graph/model"
	"agentboard/store"
	"agentboard/store/storetest"
)

func TestACardGoesFromCreateToDoneInSightOfAnotherReplica(t *testing.T) {
	t.Parallel()
	r, owner := newBoard(t)
	bot := owner.add("bot", `runtime: "sh"`)
	watcher := member{newReplica(t, r.database), owner.token}
	live := watcher.subscribe(`subscription { cardChanged(since: %q) { cursor kind payload } }`, watcher.do(`{ cursor }`).at("cursor"))

	id := owner.create(`title: "x", assignee: "bot"`)
	bot.do(`mutation { cardClaim(input: {}) { run { id } } cardFinish(input: {card: %q, outcome: DONE}) { __typename } }`, id)
	for i, want := range []string{"created ready", "claimed running", "finished done"} {
		event := live.next()
		equal(t, "event", event.at("cardChanged.kind")+" "+event.at("cardChanged.payload.to"), want)
		equal(t, "cursor", event.at("cardChanged.cursor"), fmt.Sprint(i+1))
	}
	equal(t, "resumed", owner.subscribe(`subscription { cardChanged(since: "2") { kind } }`).next().at("cardChanged.kind"), "finished")
	page := owner.do(`{ changes(since: "0", first: 2) { cursor events { kind } } }`)
	equal(t, "a page of changes", page.at("changes.events.kind")+" "+page.at("changes.cursor"), "created,claimed 2")
}

func TestALateCommitIsNotSkippedAndAStuckSubscriberDelaysNobody(t *testing.T) {
	t.Parallel()
	r, owner := newBoard(t)
	ctx, stop := context.WithCancel(store.WithCredential(t.Context(), store.Credential{Token: owner.token}))
	defer stop()
	follow := func() <-chan *model.Event {
		stream, err := r.store.Follow(ctx, store.Following{})
		if err != nil {
			t.Fatal(err)
		}
		events := make(chan *model.Event)
		go func() {
			defer close(events)
			_ = stream(func(e *model.Event) {
				select {
				case events <- e:
				case <-ctx.Done():
				}
			})
		}()
		return events
	}
	stuck, quick := follow(), follow()

	slow := storetest.Connect(t, storetest.Login(t, r.database, "sb_org"))
	exec := func(sql string) {
		if _, err := slow.Exec(ctx, sql); err != nil {
			t.Fatal(err)
		}
	}
	exec(`SET org.agent = 'owner'; BEGIN; SELECT board_card_create(title => 'early')`)
	owner.create(`title: "late"`)
	order := []int64{(<-quick).ID}
	// More than the replica keeps in memory, so the stuck subscriber must be served from the table.
	const burst = 2100
	exec(fmt.Sprintf(`SELECT board_card_comment(c.id, 'x') FROM cards c, generate_series(1, %d) WHERE c.title = 'early'; COMMIT`, burst))
	for range burst + 1 {
		order = append(order, (<-quick).ID)
	}
	equal(t, "the first two ids", order[:2], "[2 1]")
	for i, id := range order {
		if e := <-stuck; e.ID != id || *e.Place != int64(i+1) {
			t.Fatalf("event %d of the stuck subscriber is id %d at cursor %d, want id %d", i+1, e.ID, *e.Place, id)
		}
	}
}

func TestSubscribersShareTheReadOfAnEvent(t *testing.T) {
	t.Parallel()
	r, owner := newBoard(t)
	id := owner.create(`title: "x", assignee: "owner"`)
	var streams []stream
	for i := range 20 {
		streams = append(streams, owner.add(fmt.Sprint("m", i), `runtime: "sh"`).subscribe(
			`subscription { cardChanged(since: "0") { kind card { title board { slug } assignee { name runtime } } } }`))
		streams[i].next()
	}
	before := r.statements.ofCallers()
	owner.do(`mutation { cardUpdate(input: {card: %q, title: "y"}) { __typename } }`, id)
	for _, s := range streams {
		event := s.next()
		equal(t, "card", event.at("cardChanged.card.title")+" "+event.at("cardChanged.card.assignee.runtime"), "y human")
	}
	equal(t, "statements: the update, and the assignee", r.statements.ofCallers()-before, "2")
}

func TestSubscribersNeverShareAnAnswerThatDependsOnWhoAsks(t *testing.T) {
	t.Parallel()
	_, owner := newBoard(t)
	bot := owner.add("bot", `runtime: "sh"`)
	id := owner.create(`title: "x"`)
	const follow = `subscription { cardChanged(since: "0") { card { verbs } } }`
	streams := []stream{owner.subscribe(follow), owner.subscribe(follow), bot.subscribe(follow), bot.subscribe(follow)}
	for range 10 {
		for i, s := range streams {
			equal(t, "may assign", slices.Contains(s.next().all("cardChanged.card.verbs"), "assign"), fmt.Sprint(i < 2))
		}
		owner.do(`mutation { cardComment(input: {card: %q, body: "x"}) { __typename } }`, id)
	}
}

func TestAStreamFollowsItsMembersTeam(t *testing.T) {
	t.Parallel()
	_, owner := newBoard(t)
	owner.do(`mutation { teamCreate(input: {slug: "red", name: "R"}) { __typename } boardCreate(input: {slug: "b", name: "B", team: "red"}) { __typename } }`)
	live := owner.add("m", `runtime: "sh"`).subscribe(`subscription { cardChanged(since: %q) { card { title } } }`, owner.do(`{ cursor }`).at("cursor"))
	owner.do(`mutation { memberUpdate(input: {member: "m", team: "red", name: "renamed"}) { __typename } }`)
	owner.create(`board: "b", title: "inside"`)
	equal(t, "after joining", live.next().at("cardChanged.card.title"), "inside")
	owner.do(`mutation { memberUpdate(input: {member: "renamed", clear: ["team"]}) { __typename } }`)
	owner.create(`board: "b", title: "hidden"`)
	owner.create(`title: "open"`)
	equal(t, "after leaving", live.next().at("cardChanged.card.title"), "open")
}

func TestADisabledMembersStreamEndsWithTheReason(t *testing.T) {
	t.Parallel()
	_, owner := newBoard(t)
	owner.create(`title: "x"`)
	live := owner.add("m", `runtime: "sh"`).subscribe(`subscription { cardChanged(since: "0") { kind } }`)
	live.next()
	owner.do(`mutation { memberUpdate(input: {member: "m", disabled: true}) { __typename } }`)
	equal(t, "last result", live.next().code(), "UNAUTHENTICATED")
}

func TestChangesWaitsForTheFirstEvent(t *testing.T) {
	t.Parallel()
	r, owner := newBoard(t)
	equal(t, "a wait that ends empty", owner.do(`{ changes(waitSeconds: 1) { cursor events { kind } } }`).raw,
		`{"data":{"changes":{"cursor":"0","events":[]}}}`)
	answers := make(chan answer)
	go func() { answers <- owner.try(`{ changes(waitSeconds: 60) { events { kind } } }`) }()
	eventually(t, "the second wait begins", func() bool { return r.statements.naming("board_cursor") == 2 })
	owner.create(`title: "first"`)
	for {
		select {
		case a := <-answers:
			equal(t, "event", a.all("changes.events.kind")[0], "created")
			return
		default: // the wait may have begun only after that card
			owner.create(`title: "further"`)
		}
	}
}

func TestALogIsFollowedToItsEnd(t *testing.T) {
	t.Parallel()
	_, owner := newBoard(t)
	bot := owner.add("bot", `runtime: "sh"`)
	id := owner.create(`title: "x", assignee: "bot"`)
	run := bot.do(`mutation { cardClaim(input: {}) { run { id } } }`).at("cardClaim.run.id")
	log := owner.subscribe(`subscription { runLog(run: %q) { text ended } }`, run)
	bot.do(`mutation { runLogAppend(input: {run: %q, text: "one"}) { next } }`, run)
	equal(t, "first stretch", log.next().at("runLog.text"), "one")
	bot.do(`mutation { cardFinish(input: {card: %q, outcome: DONE}) { __typename } runLogAppend(input: {run: %q, text: "two", final: true}) { next } }`, id, run)
	last := log.next()
	equal(t, "last stretch", last.at("runLog.text")+" "+last.at("runLog.ended"), "two true")
}

func TestASubscriberFollowsItsBoardThroughARenaming(t *testing.T) {
	t.Parallel()
	_, owner := newBoard(t)
	live := owner.subscribe(`subscription { cardChanged(board: "main", since: %q) { kind } }`, owner.do(`{ cursor }`).at("cursor"))
	id := owner.create(`title: "x"`)
	equal(t, "before", live.next().at("cardChanged.kind"), "created")
	owner.do(`mutation { boardUpdate(input: {board: "main", slug: "next"}) { __typename } }`)
	owner.do(`mutation { boardCreate(input: {slug: "main", name: "Another"}) { __typename } }`)
	owner.do(`mutation { cardComment(input: {card: %q, body: "x"}) { __typename } }`, id)
	for _, want := range []string{"board_updated", "commented"} {
		equal(t, "after", live.next().at("cardChanged.kind"), want)
	}
}
