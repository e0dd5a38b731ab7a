package rulestest

import "testing"

const place = "concat_ws(' ', board_slug, project_slug, feature_slug, repo)"

// shopRun has ada start a card that has a board, a project, a feature and a repo, and returns the holder of the run's token.
func shopRun(w *world) actor {
	w.ann.do("board_project_create('shop', 'Shop') a, board_feature_create('shop', 'cart', 'Cart') b, board_feature_create('shop', 'tax', 'Tax') c")
	w.ann.do("board_project_create('blog', 'Blog') a, board_feature_create('blog', 'feed', 'Feed') b")
	card := w.ann.value("id FROM board_card_create('red', 'First', assignee => 'ada', feature => 'cart', repo => 'web')")
	return w.ada.with(w.ada.value("run_token FROM board_card_claim(card => $1)", card))
}

func TestCardMadeDuringARunTakesItsPlaceUnlessToldOtherwise(t *testing.T) {
	w := newWorld(t)
	worker := shopRun(w)
	for given, want := range map[string]string{
		"":                            "red shop cart web",
		", board => 'main'":           "main shop cart web",
		", repo => 'api'":             "red shop cart api",
		", project => 'Shop'":         "red shop cart web",
		", project => 'blog'":         "red blog web",
		", feature => 'tax'":          "red shop tax web",
		", feature => 'feed'":         "red blog feed web",
		", feature => ''":             "red shop web",
		", project => '', repo => ''": "red",
	} {
		worker.sees(want, place+" FROM board_card_create(title => 'Next'"+given+")")
		node := worker.value(`card_id FROM board_graph_apply($1, '[{"node": "n", "title": "Node", "repo": null}]'`+given+")", "graph"+given)
		w.ann.sees(want, place+" FROM cards WHERE id = $1", node)
	}
}

func TestBotsOwnTokenPassesOnWhatItsOpenRunsShare(t *testing.T) {
	w := newWorld(t)
	const create = place + " FROM board_card_create(title => 'Next')"
	w.ada.sees("main", create)
	worker := shopRun(w)
	w.ada.sees("red shop cart web", create)

	w.owner.do("board_member_update('ada', max_runs => 2)")
	w.ada.do("board_card_claim(card => $1)", w.ann.value("id FROM board_card_create('red', 'Second', assignee => 'ada', repo => 'web')"))
	w.ada.sees("red web", create)
	worker.sees("red shop cart web", create)
}

func TestRunPassesNothingToARecurringCardNorFromAPerson(t *testing.T) {
	w := newWorld(t)
	shopRun(w)
	schedule := w.ada.value(`id FROM board_schedule_create('@daily', '{"title": "Again"}')`)
	w.ann.sees("main", place+" FROM board_schedule_run($1)", schedule)

	w.ann.do("board_card_claim(card => $1)", w.ann.value("id FROM board_card_create('red', 'Mine', assignee => 'ann', repo => 'web')"))
	w.ann.sees("main", place+" FROM board_card_create(title => 'Other')")
}

func TestBulkChangeSetsAndClearsARepo(t *testing.T) {
	w := newWorld(t)
	w.ann.do("board_repo_set('shop')")
	cards := []string{w.ann.card(""), w.ann.card("")}
	w.ann.sees("shop shop", "repo FROM board_cards_update($1, repo => 'Shop')", cards)
	w.ann.sees("0", "count(repo) FROM board_cards_update($1, clear => '{repo}')", cards)
}
