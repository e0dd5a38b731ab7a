package rulestest

import (
	"fmt"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"
)

// age moves all that was spent into the past, as if that long had gone by. A cap that is written is counted again.
func age(db actor, length string) {
	db.exec(`UPDATE card_runs SET claimed_at = claimed_at - $1::interval;
		UPDATE card_charges SET at = at - $1::interval;
		UPDATE purged_runs SET claimed_at = claimed_at - $1::interval, reported_at = reported_at - $1::interval;
		UPDATE caps SET usd = usd`, length)
}

const costWords = `concat_ws(' ', (%[1]s ->> 'usd')::float8, CASE WHEN (%[1]s -> 'partial')::bool THEN 'partial' END, CASE WHEN (%[1]s -> 'estimated')::bool THEN 'estimated' END)`

func costOf(expression string) string { return fmt.Sprintf(costWords, expression) }

func TestSpendCountsWhenItIsReported(t *testing.T) {
	w := newWorld(t)
	run := w.ada.claim(w.ann.card("assignee => 'ada'"))
	run.spend(2)
	age(w.db, "9 hours")
	run.spend(32)
	w.ann.sees("30 on 1", "concat(s ->> 'cost_usd', ' on ', s ->> 'runs') FROM jsonb_extract_path(board_digest(now() - interval '8 hours'), 'spend') s")
}

func TestEverySumSaysHowWholeItIs(t *testing.T) {
	w := newWorld(t)
	w.ann.do("board_cap_set(100, 'month', board => 'main')")
	everywhere := func(want string) {
		t.Helper()
		w.ann.sees(want, costOf("cost")+" FROM board_spending()")
		w.ann.sees(want, costOf("spent")+" FROM board_cap_costs()")
		w.ann.sees(want, costOf("spent")+" FROM board_figures('UTC')")
		w.ann.sees(want, costOf("c")+" FROM jsonb_extract_path(board_digest(), 'spend', 'cost') c")
	}
	everywhere("0")
	silent := w.ann.card(`assignee => 'ada', contract => '{"budget": {"usd": 5}}'`)
	w.ada.claim(silent).finish("'done', tokens => 5")
	everywhere("partial")
	w.ann.sees("partial", costOf("cost")+" FROM board_card_cost(ARRAY[$1])", silent)
	w.ada.claim(w.ann.card("assignee => 'ada'")).finish("'done', cost_usd => 1.5")
	everywhere("1.5 partial")
	w.ann.sees("0.75 partial", costOf("cost_per_card")+" FROM board_figures('UTC')")
	run := w.ada.claim(w.ann.card("assignee => 'ada'"))
	run.do("board_run_log_append($1, '', cost_usd => 1, cost_estimated => true)", run.id)
	everywhere("2.5 partial estimated")
}

func TestACapBelowWhatWasSpentSaysSoEverywhere(t *testing.T) {
	w := newWorld(t)
	w.ada.claim(w.ann.card("assignee => 'ada'")).finish("'done', cost_usd => 30")
	w.ann.do("board_cap_set(10, agent => 'ada')")
	const told = "count(*) FROM board_inbox() WHERE text LIKE '%is reached%'"
	w.ann.sees("1", told) // Though no card waits yet.
	w.ann.do("board_cap_set(50, agent => 'ada')")
	w.ann.sees("0", told)

	waiting := w.ann.card("assignee => 'ada'")
	w.ann.card("assignee => 'ada'")
	w.ann.do("board_cap_set(20, agent => 'ada')")
	w.ann.sees(waiting, inboxCards)
	contains(t, w.digestOf("stuck"), "cap of $20.00 a day on ada is reached")
	equal(t, w.digestOf("next"), "")
	w.ann.sees("ada", "member FROM board_member_caps('{ada,bob,ann}') WHERE reason IS NOT NULL")
	w.ann.do("board_cap_delete(agent => 'ada')")
	w.ann.sees("0", told)
	equal(t, w.digestOf("next"), "Ready, with ada Ready, with ada")
}

func TestACapCountsWhatAFollowUpSpends(t *testing.T) {
	w := newWorld(t)
	w.ann.do("board_project_create('shop', 'Shop')")
	w.ann.do("board_cap_set(40, project => 'shop')")
	run := w.ada.claim(w.ann.card("project => 'shop', assignee => 'ada'"))
	equal(t, w.ada.claim(run.actor.card("assignee => 'ada'")).spend(50), "t")
}

func TestACapCrossedOutOfSightIsToldOfAndShowsNoSum(t *testing.T) {
	w := newWorld(t)
	w.owner.do("board_board_create('blue', 'Blue', 'blue')")
	w.owner.do("board_cap_set(100)")
	w.ada.claim(w.ann.card("board => 'red', assignee => 'ada'")).finish("'done', cost_usd => 1")
	hidden := w.eve.claim(w.owner.card("board => 'blue', assignee => 'eve'"))
	hidden.spend(85)
	mine := w.ann.card("board => 'red', assignee => 'ada'")
	w.ada.claim(mine).finish("'partial', cost_usd => 1")
	w.ann.sees("", inboxCards)
	equal(t, hidden.spend(123), "t")
	w.ann.sees(mine, inboxCards)
	w.ann.sees("2 true", "spent_usd || ' ' || reached FROM board_cap_states()")
	w.ann.sees("2 partial", costOf("spent")+" FROM board_cap_costs()")
	w.owner.sees("125", costOf("spent")+" FROM board_cap_costs()")
}

func TestSpendOutlastsItsCardAndItsBoard(t *testing.T) {
	w := newWorld(t)
	w.ann.do("board_project_create('shop', 'Shop')")
	w.ann.do("board_feature_create('shop', 'cart', 'Cart')")
	card := w.ann.card("board => 'red', project => 'shop', feature => 'cart', assignee => 'ada'")
	w.ada.claim(card).finish("'done', cost_usd => 7")
	w.owner.do("board_card_move($1, 'archived')", card)
	for _, removal := range []string{"board_card_purge('" + card + "')", "board_board_delete('red')"} {
		w.owner.do(removal)
		w.owner.sees("shop 1 7 shop/cart 1 7", "concat_ws(' ', key, runs, cost_usd) FROM unnest('{project,feature}'::text[]) g, board_spend(group_by => g)")
	}
	w.eve.sees("0", "cost_usd FROM board_spend()")
}

func TestTheDigestCallsNextOnlyWhatWillStart(t *testing.T) {
	w := newWorld(t)
	w.ann.card("assignee => NULL")
	w.ann.card("assignee => 'ada', auto_dispatch => false")
	schedule := w.ann.do(`board_schedule_create('@hourly', '{"title": "Again"}')`)["id"]
	w.db.exec("UPDATE schedules SET next_at = now() + interval '1 hour'")
	contains(t, w.digestOf("next"), "Again")
	w.ann.do("board_schedule_run($1)", schedule)
	equal(t, w.digestOf("next"), "")
}

type spendReport struct {
	usd       int
	inPeriod  bool
	reportsAt string
}

// spendingRun is the model of what one run has spent.
type spendingRun struct {
	worker
	reports []*spendReport
	total   int
	inShop  bool
}

// takeBack lowers the latest reports by a sum.
func (p *spendingRun) takeBack(usd int) {
	for _, r := range slices.Backward(p.reports) {
		taken := min(usd, r.usd)
		r.usd -= taken
		usd -= taken
	}
}

// age moves the reports back in time, and perhaps to before the period's start.
func (p *spendingRun) age(db actor, length, start string) {
	for _, r := range p.reports {
		r.reportsAt = db.value("$1::timestamptz - $2::interval", r.reportsAt, length)
		r.inPeriod = db.value("$1::timestamptz >= $2", r.reportsAt, start) == "t"
	}
}

// Runs report, correct their estimates, change project and are purged, while time goes by. The model is a list of sums with their ages.
func TestCapsSpendStatsAndTheDigestAgree(t *testing.T) {
	w := newWorld(t)
	w.owner.do("board_project_create('shop', 'Shop')")
	rapid.Check(t, func(t *rapid.T) {
		owner, db, ada := w.owner, w.db, w.ada
		owner.t, db.t, ada.t = t, t, t
		db.exec("DELETE FROM caps; DELETE FROM purged_runs; DELETE FROM card_charges; UPDATE card_runs SET cost_usd = NULL WHERE cost_usd IS NOT NULL")
		zone := rapid.SampledFrom([]string{"UTC", "Pacific/Auckland", "America/St_Johns", "Asia/Kathmandu", "Pacific/Pago_Pago"}).Draw(t, "zone")
		per := rapid.SampledFrom([]string{"day", "week", "month"}).Draw(t, "period")
		owner.do("board_cap_set(1e6, $1, time_zone => $2) a, board_cap_set(1e6, $1, project => 'shop', time_zone => $2) b", per, zone)
		start := db.value("date_trunc($1, now(), $2)", per, zone)

		var all, open []*spendingRun
		pick := func() int { return rapid.IntRange(0, len(open)-1).Draw(t, "run") }
		for range 25 {
			switch move := rapid.IntRange(0, 7).Draw(t, "move"); {
			case move == 0 || len(open) == 0:
				p := &spendingRun{worker: ada.claim(owner.card("assignee => 'ada'"))}
				all, open = append(all, p), append(open, p)
			case move <= 3:
				p, more := open[pick()], rapid.IntRange(1, 50).Draw(t, "dollars")
				p.total += more
				p.do("board_run_log_append($1, '', cost_usd => $2, cost_estimated => true)", p.id, p.total)
				p.reports = append(p.reports, &spendReport{more, true, db.value("now()")})
			case move == 4:
				p := open[pick()]
				less := rapid.IntRange(0, p.total).Draw(t, "overestimate")
				p.total -= less
				p.do("board_run_log_append($1, '', cost_estimated => true) a, board_run_log_append($1, '', cost_usd => $2, cost_estimated => false) b", p.id, p.total)
				p.takeBack(less)
			case move == 5:
				length := fmt.Sprint(rapid.SampledFrom([]int{1, 5, 20, 100, 400}).Draw(t, "hours"), " hours")
				age(db, length)
				for _, p := range all {
					p.age(db, length, start)
				}
			case move == 6:
				p := open[pick()]
				p.inShop = !p.inShop
				owner.do("board_card_update($1, "+map[bool]string{true: "project => 'shop'", false: "clear => '{project}'"}[p.inShop]+")", p.card)
			default:
				at := pick()
				owner.do("board_card_move($1, 'archived', force => true) a, board_card_purge(a.id)", open[at].card)
				open = append(open[:at], open[at+1:]...)
			}
		}

		var total, shop int
		for _, p := range all {
			for _, r := range p.reports {
				if r.inPeriod {
					total += r.usd
				}
				if r.inPeriod && p.inShop {
					shop += r.usd
				}
			}
		}
		want := strconv.Itoa(total)
		db.sees(fmt.Sprint(total, shop), "spent::int FROM board_private.cap_sums ORDER BY cap_id")
		owner.sees(fmt.Sprint(total, shop), "spent_usd FROM board_cap_states() ORDER BY id")
		owner.sees(want, "cost_usd FROM board_spend($1)", start)
		owner.sees(want, "coalesce(sum(cost_usd), 0) FROM board_spend($1, time_zone => $2, group_by => 'day')", start, zone)
		owner.sees(strconv.Itoa(shop), "coalesce(sum(cost_usd), 0) FROM board_spend($1, group_by => 'project') WHERE key = 'shop'", start)
		owner.sees(want, "coalesce((spent ->> 'usd')::float8, 0) FROM board_figures($2, since => $1)", start, zone)
		owner.sees(want, "board_digest($1) #>> '{spend,cost_usd}'", start)
	})
}
