package rulestest

import (
	"maps"
	"strings"
	"testing"
)

func TestEventThatCommitsLateIsNotSkipped(t *testing.T) {
	w := newWorld(t)
	since, slow := w.ada.value("board_cursor()"), w.apart(w.ann)
	slow.exec("BEGIN")
	late := slow.card("")
	early := w.ann.card("")
	seen := w.ada.do("board_changes($1)", since)
	equal(t, seen["card_id"], early)

	slow.exec("COMMIT")
	w.ada.sees(late, "card_id FROM board_changes($1)", seen["cursor"])
	w.ada.sees(early+" "+late, "card_id FROM board_changes(0, 'main')")
	w.ada.sees(early, "card_id FROM board_changes($1, first => 1)", since)
	w.db.sees(early+" "+late, "(card).id FROM board_private.feed_after($1, 10) WHERE audience IS NULL", since)
}

func TestCursorsHaveNoGapsUnderManyPublishers(t *testing.T) {
	w := newWorld(t)
	crowd := w.crowd(w.ann, 8)
	for range 20 {
		equal(t, tally(race(crowd, "board_card_create(title => 'x')", "board_cursor()")), map[string]int{"won": 8})
	}
	w.ann.value("board_cursor()")
	w.db.sees("t", "count(DISTINCT cursor) = count(*) AND max(cursor) = count(*) FROM card_events")
}

func TestFanOutNamesTheMembersWhoSeeATeamsEvent(t *testing.T) {
	w := newWorld(t)
	since := w.ann.value("board_cursor()")
	w.ann.card("board => 'red'")
	w.ann.value("board_cursor()")
	w.db.sees("ada ann bob lead owner sam",
		"a.name FROM board_private.feed_after($1, 10) e JOIN org_agents a ON a.id = ANY (e.audience) ORDER BY 1", since)
}

func TestRetriesWithOneKeyHaveOneEffectAndOneAnswer(t *testing.T) {
	w := newWorld(t)
	crowd := w.crowd(w.ada, 10)
	retry := func(call string) (first row, tokens []string) {
		t.Helper()
		answers := race(crowd, call)
		if counts := tally(answers); counts["won"] != len(crowd) {
			t.Fatalf("%s: %v", call, counts)
		}
		for _, a := range answers {
			tokens = append(tokens, a.rows[0]["run_token"])
			delete(a.rows[0], "run_token")
			equal(t, maps.Equal(a.rows[0], answers[0].rows[0]), true)
		}
		return answers[0].rows[0], tokens
	}
	created, _ := retry("board_card_create(title => 'x', assignee => 'ada', idempotency_key => 'create')")
	card := created["id"]
	retry("board_card_comment('" + card + "', 'Hello', idempotency_key => 'comment')")
	w.cardIn("ready")
	_, tokens := retry("board_card_claim(idempotency_key => 'claim')")
	for _, token := range tokens {
		w.ada.with(token).do("board_card_heartbeat($1)", card)
	}
	retry("board_card_finish('" + card + "', 'done', idempotency_key => 'finish')")

	w.hasEvents(card, "created commented claimed heartbeat finished")
	w.db.sees("(2,1)", "((SELECT count(*) FROM cards), (SELECT count(*) FROM card_runs))")
	lacks(t, w.db.value("answer FROM board_private.idempotency"), tokens...)
}

func TestKeyBelongsToOneCallerAndOneRequestForADay(t *testing.T) {
	w := newWorld(t)
	const keyed = "idempotency_key => 'k'"
	w.ada.findsNothing(keyed)
	w.ada.refused(invalid, "board_card_create(title => '', "+keyed+")")
	first := w.ada.card(keyed)
	w.ada.refused(conflict, "board_card_create(title => 'Other', "+keyed+")")
	w.ada.refused(conflict, "board_card_comment($1, 'x', "+keyed+")", first)
	equal(t, w.bob.card(keyed) == first, false)

	w.owner.do("board_member_update('ada', 'adele')")
	equal(t, w.ada.card(keyed), first)
	w.db.exec("UPDATE board_private.idempotency SET created_at = now() - interval '25 hours'")
	equal(t, w.ada.card(keyed) == first, false)
}

func TestKeyedWriteRepeatsItsFirstAnswer(t *testing.T) {
	w := newWorld(t)
	names := strings.NewReplacer("$card", "'"+w.cardIn("ready")+"'", "$other", "'"+w.cardIn("review")+"'",
		"$own", "'"+w.owner.claim(w.owner.card("")).card+"'")
	for _, call := range []string{
		"board_wakeup_dismiss(1", "board_card_update($card, 'New', expected_version => 1", "board_card_assign($card, 'bob'",
		"board_card_flags($card, true", "board_card_reorder($card, $other", "board_card_link($card, $other",
		"board_card_unlink($card, $other", "board_card_move($card, 'done'", "board_card_redo($other, 'Again'",
		"board_card_release($own", `board_graph_apply('g', '[{"node": "a", "title": "A"}]'`, "board_message_post('red', 'Hi'",
		"board_team_create('a', 'A'", "board_team_update('a', 'b'", "board_team_delete('b'",
		"board_member_create('a', 'codex'", "board_member_update('a', 'b'", "board_member_pause('b'", "board_member_resume('b'",
		"board_board_create('a', 'A'", "board_board_update('a', 'b'", "board_board_pause('b'", "board_board_resume('b'",
		"board_project_create('a', 'A'", "board_project_update('a', 'b'", "board_feature_create('b', 'a', 'A'",
		"board_feature_update('b', 'a', 'b'", "board_feature_verify('b', 'b', true", "board_feature_delete('b', 'b'",
		"board_project_delete('b'",
	} {
		call = names.Replace(call) + ", idempotency_key => $1)"
		first := w.owner.do(call, call)
		w.owner.exec("BEGIN")
		equal(t, w.owner.do(call, call), first)
		w.owner.sees("0", "count(*) FROM card_events WHERE at = now()")
		w.owner.exec("COMMIT")
	}
}

func TestEventThatRacesItsBoardsRenamingIsNotForEveryone(t *testing.T) {
	w := newWorld(t)
	private, open := w.ann.card("board => 'red'"), w.ann.card("")
	ann := w.apart(w.ann)
	ann.do("board_card_relate($1, 'relates', $2)", open, private)
	ann.exec("BEGIN")
	ann.do("board_card_unrelate($1, 'relates', $2)", open, private)
	renamed := make(chan error)
	go func() {
		_, err := w.owner.try("board_board_update('red', slug => 'crimson')")
		renamed <- err
	}()
	w.untilWaitingForCards()
	ann.exec("COMMIT")
	equal(t, <-renamed, nil)
	w.db.sees("0", "count(*) FROM card_events WHERE board_slug = 'red'")
	w.owner.do("board_cursor()")
	w.db.sees("0", "count(*) FROM board_private.feed_after(0, 100) WHERE (event).card_id = $1 AND audience IS NULL", private)
}
