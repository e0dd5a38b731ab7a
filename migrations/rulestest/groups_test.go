package rulestest

import (
	"fmt"
	"strings"
	"testing"
)

// together is a call of claim_group or finish_group, with one JSON object of arguments for each caller.
func together(verb string, callers []actor, arguments ...string) string {
	var secrets []string
	for _, a := range callers {
		secrets = append(secrets, a.token)
	}
	return fmt.Sprintf("board_private.%s_group('{%s}', ARRAY['%s']::jsonb[])", verb, strings.Join(secrets, ","), strings.Join(arguments, "', '"))
}

const claimedCards = "string_agg(place || ' ' || (answer ->> 'card_id'), ', ' ORDER BY place) FROM "

func TestEachClaimOfAGroupIsItsOwnCallers(t *testing.T) {
	w := newWorld(t)
	adas, bobs, open := w.ann.card("assignee => 'ada'"), w.ann.card("assignee => 'bob'"), w.ann.card("priority => 5")
	w.db.sees(fmt.Sprintf("1 %s, 2 %s, 4 %s", open, bobs, adas), claimedCards+together("claim", []actor{w.eve, w.bob, w.lead, w.ada},
		`{"unassigned": true}`, `{"lease_seconds": 7, "strict": true, "idempotency_key": "k"}`, `{}`, `{"host": "here", "idempotency_key": "k"}`))
	w.db.sees("ada f here, bob t 7, eve f", `string_agg(concat_ws(' ', claimed_by, is_strict, host, CASE WHEN lease_seconds < 60 THEN lease_seconds END),
		', ' ORDER BY agent) FROM card_runs JOIN card_events e USING (card_id) WHERE e.kind = 'claimed' AND e.actor = agent`)
	w.bob.sees(bobs, `card_id FROM board_card_claim(lease_seconds => 7, "strict" => true, idempotency_key => 'k')`)
	w.ada.sees(adas, `card_id FROM board_card_claim(host => 'here', idempotency_key => 'k')`)
}

func TestAClaimRepeatedWithinItsGroupHasOneEffect(t *testing.T) {
	w := newWorld(t)
	first, second := w.cardIn("ready"), w.cardIn("ready")
	w.cardIn("ready")
	const key = `{"idempotency_key": "k"}`
	w.db.sees(fmt.Sprintf("1 %s, 2 %[1]s, 3 %s", first, second), claimedCards+together("claim", []actor{w.ada, w.ada, w.ada}, key, key, `{}`))
}

func TestAGroupOfClaimsKeepsToLimitsAndTakesNoCardTwice(t *testing.T) {
	w := newWorld(t)
	own := w.ann.card("assignee => 'ada'")
	const takesAny = `{"any_agent": true}`
	shared := w.ann.card("assignee => 'any', priority => 5")
	w.db.sees(fmt.Sprintf("2 %s, 3 %s", shared, own),
		claimedCards+together("claim", []actor{w.lead, w.bob, w.ada, w.eve, w.hub}, `{}`, takesAny, `{}`, takesAny, `{}`))

	w.owner.do("board_column_update('main', 'running', wip_limit => 3)")
	w.ann.card("assignee => 'ada'")
	w.ann.card("assignee => 'bob'")
	w.db.sees("1", "count(*) FROM "+together("claim", []actor{w.ada, w.bob}, `{}`, `{}`))
}

func TestEachFinishOfAGroupIsItsOwnCallers(t *testing.T) {
	w := newWorld(t)
	adas, bobs := w.ann.card("assignee => 'ada'"), w.ann.card("assignee => 'bob'")
	next := w.ann.card("deps => ARRAY[$1, $2]", adas, bobs)
	w.ada.do("board_card_claim()")
	worker := w.bob.with(w.bob.do("board_card_claim()")["run_token"])
	done := func(card string) string { return `{"card": "` + card + `", "outcome": "DONE", "idempotency_key": "k"}` }

	w.db.refused(forbidden, together("finish", []actor{w.ada, w.eve}, done(adas), done(bobs)))
	w.db.refused(unauthenticated, together("finish", []actor{w.ada, w.bob.with("bt_wrong")}, done(adas), done(bobs)))
	w.db.refused(conflict, together("finish", []actor{w.ada, w.ada}, done(adas), done(adas)))
	w.db.sees("2", "count(*) FROM "+together("finish", []actor{w.ada, worker}, done(adas), done(bobs))+" WHERE answer ->> 'status' = 'done'")
	w.ann.sees("ready", "status FROM cards WHERE id = $1", next)
	w.ann.sees("ada bob", "string_agg(actor, ' ' ORDER BY card_id = $1) FROM card_events WHERE kind = 'finished'", bobs)
	w.ada.sees("done", "status FROM board_card_finish($1, 'DONE', idempotency_key => 'k')", adas)
}
