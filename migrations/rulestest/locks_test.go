package rulestest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
)

// mixedLoad are writes by the owner, and after a bar by dispatch. $1 to $3 are cards.
var mixedLoad = []string{
	"board_card_link($1, $2)", "board_card_unlink($1, $2)", "board_card_move($1, 'done')", "board_card_move($1, 'ready')",
	"board_card_move($1, 'ready', force => true)", "board_card_move($1, 'blocked')", "board_card_redo($1, 'Again')",
	"board_card_reorder($1, before => $2)", "board_card_comment($1, '@ada @bob')", "board_card_relate($1, 'parent', $2)",
	"board_card_create(title => 'More', assignee => 'bob', deps => ARRAY[$3, $2, $1])",
	"board_card_create(title => 'Review', kind => 'review', assignee => 'eve', deps => ARRAY[$1])",
	`board_graph_apply(random()::text, jsonb_build_array(jsonb_build_object('node', 'a', 'title', 'A', 'after', ARRAY[$1]),
		jsonb_build_object('node', 'b', 'title', 'B', 'after', ARRAY[$2])))`,
	"board_column_update('main', 'running', wip_limit => 12)", "board_member_resume('ada')", "board_reclaim()",
	"|board_cards_claim(4, breaker => true)", "|board_cards_claim(4)", "|board_card_claim(card => $1)",
	"|board_cards_heartbeat(OPEN)", "|board_run_logs_append(OPEN)", "|board_cards_finish(OPEN)", "|board_cards_finish(OPEN)",
	"|board_card_finish($1, 'done', reviewer => 'lead')", "|board_card_release($1, trouble => 'outage')",
}

const someOpenRuns = `(SELECT coalesce(jsonb_agg(jsonb_build_object('card', card_id, 'run', id, 'text', 'x',
	'outcome', (ARRAY['done', 'done', 'failed', 'partial'])[1 + id % 4])), '[]')
	FROM (SELECT * FROM card_runs WHERE finished_at IS NULL ORDER BY random() LIMIT 5) r)`

func TestAMixedLoadOnFewCardsNeverDeadlocks(t *testing.T) {
	w := newWorld(t)
	playMixedLoad(w, nil)
}

func TestAMixedLoadOnGoalsNeverDeadlocks(t *testing.T) {
	w := newWorld(t)
	var goals []string
	for range 2 {
		p := newPlan(w, "", `[{"node": "a", "title": "A", "assignee": "eve"}]`).approve()
		goals = append(goals, p.goal)
	}
	playMixedLoad(w, goals)
}

// playMixedLoad plays on 16 new cards, which are parts of these goals if there are any.
func playMixedLoad(w *world, goals []string) {
	t := w.t
	if testing.Short() {
		t.Skip("it puts the database under load")
	}
	w.owner.do("board_board_update('main', backoff_seconds => 0, failure_limit => 1000) b, board_member_update('ada', max_runs => 6) m")
	cards := slices.Clone(goals)
	for i := range 16 {
		var parent *string
		if goals != nil {
			parent = &goals[i/8]
		}
		cards = append(cards, w.ann.card(`assignee => $1, parent => $2, contract => '{"budget": {"wakes": 1000}}'`, []string{"ada", "bob"}[i%2], parent))
	}
	var clients sync.WaitGroup
	for seed, owner := range w.crowd(w.owner, 8) {
		random := rand.New(rand.NewPCG(uint64(seed), 1))
		clients.Go(func() {
			for range 250 {
				who := owner
				call, dispatch := strings.CutPrefix(mixedLoad[random.IntN(len(mixedLoad))], "|")
				if dispatch {
					who = owner.with(w.hub.token)
				}
				for i := 1; i <= 3; i++ {
					call = strings.ReplaceAll(call, fmt.Sprint("$", i), "'"+cards[random.IntN(len(cards))]+"'")
				}
				if _, err := who.try(strings.Replace(call, "OPEN", someOpenRuns, 1)); err != nil && !strings.HasPrefix(codeOf(err), "KB") {
					t.Errorf("%.60s: %#v", call, err)
				}
			}
		})
	}
	clients.Wait()
	w.db.sees("t", "count(*) > 30 FROM card_runs WHERE finished_at IS NOT NULL")
}
