package rulestest

import (
	"strings"
	"testing"
)

func TestUnusableRepoHasOneItemOnTheFirstCardThatItHoldsUp(t *testing.T) {
	w := newShop(t, "")
	w.bob.all("board_card_claim(repos => '{shop}')") // Another agent of the same machine, before it was restarted.
	output := "The setup failed.\n```\n" + strings.Repeat("x", 7000)
	w.ada.do("board_repo_report('shop', 'unusable', $1)", output)

	first, second := w.shopCard(), w.shopCard()
	w.owner.do("board_reclaim()")
	w.owner.sees(first, inboxCards)
	contains(t, w.owner.value("text FROM board_inbox()"), "````\n"+output+"\n````")
	contains(t, w.owner.value("text FROM board_card_waits(ARRAY[$1])", second), "cannot be worked in: The setup failed.")
	w.owner.sees("repo_unusable repo_unusable", "kind FROM board_stuck()")
	w.ada.refused(forbidden, "board_attention_clear($1, 'Seen')", first)

	item := w.owner.value("id FROM board_inbox()")
	w.owner.do("board_card_update($1, priority => 1)", second)
	w.ada.do("board_repo_report('shop', 'unusable', 'It failed again.')")
	w.owner.sees(item, "id FROM board_inbox() WHERE text LIKE '%failed again%'")

	w.owner.do("board_card_move($1, 'archived')", first)
	w.owner.do("board_reclaim()")
	w.owner.sees(second, inboxCards)

	w.ada.do("board_repo_report('shop', 'preparing')")
	w.owner.sees("", inboxCards)
	w.owner.sees("repo_preparing", waitKinds, second)
	w.ada.do("board_repo_report('shop', 'check-fails', 'The check test fails.')")
	w.owner.sees("", inboxCards)
	w.owner.sees("", waitKinds, second)
}

func TestWhatTheBoardRaisesAndClearsIsCreditedToNoMember(t *testing.T) {
	w := newShop(t, "")
	card := w.shopCard()
	w.ada.do("board_repo_report('shop', 'unusable', 'The setup failed.')")
	item := w.owner.value("id FROM board_inbox()")
	w.ada.do("board_repo_report('shop', 'ready')")

	w.owner.sees("t", "raised_by_board AND cleared_by_board FROM card_attention")
	w.owner.sees("t", "o.by IS NULL FROM board_inbox_outcomes(ARRAY[$1]) o", item)
	brief := w.ada.do("board_card_claim(card => $1, repos => '{shop}')", card)["context"]
	contains(t, brief, "The board called on a person")
	contains(t, brief, "The board cleared it")
}

func TestRepoThatAnotherLaneHasHoldsNothingUp(t *testing.T) {
	w := newShop(t, "")
	card := w.shopCard()
	w.bob.do("board_repo_report('shop', 'ready')")
	w.ada.do("board_repo_report('shop', 'unusable', 'The setup failed.')")
	w.owner.sees("", inboxCards)

	w.db.exec("UPDATE board_private.repo_lanes SET seen_at = now() - interval '1 hour'")
	w.owner.do("board_reclaim()")
	w.owner.sees(card, inboxCards)
	w.bob.all("board_card_claim(repos => '{shop}')")
	w.owner.do("board_reclaim()")
	w.owner.sees("", inboxCards)
}

func TestALaneThatOnlyLandsDoesNotPassForOneThatHasTheRepo(t *testing.T) {
	for name, reports := range map[string][]string{"it reports last": {"bob", "ada"}, "it reports first": {"ada", "bob"}} {
		t.Run(name, func(t *testing.T) {
			w := newShop(t, "")
			card := w.shopCard()
			for _, member := range reports {
				if member == "ada" {
					w.ada.do("board_repo_report('shop', 'unusable', 'The setup failed.')")
				} else {
					w.bob.do("board_repo_report('shop', 'ready')")
				}
			}
			w.ada.all("board_landing_claim('shop')")
			if kind := w.owner.value(waitKinds, card); kind != "repo_absent" {
				t.Errorf("ada's card waits for %q", kind)
			}

			// The machine where the setup passes is switched off.
			w.db.exec(`UPDATE board_private.repo_lanes SET seen_at = now() - interval '1 hour' WHERE reported_usable`)
			w.ada.all("board_landing_claim('shop')")
			w.db.sees("0", "count(*) FROM board_private.repo_lanes WHERE seen_at > now() - interval '1 minute'")
		})
	}
}

func TestStuckChangeIsToldOnceUntilItIsFreed(t *testing.T) {
	w := newShop(t, "")
	stuck, other := w.shopCard(), w.shopCard()
	w.submit(stuck, passes)
	w.submit(other, passes)
	w.land("held", "The base keeps moving.", "[]", stuck)
	w.owner.sees("", inboxCards)
	w.owner.sees("landing_held", waitKinds, stuck)

	for _, step := range []string{"stuck", "pushing", "held", "stuck"} {
		w.land(step, "Commit or stash a.go.", passes, stuck)
	}
	w.land("landed", "", "[]", other)
	w.owner.sees("Commit or stash a.go.", "reason FROM card_attention")
	w.owner.sees(stuck, inboxCards)
	w.owner.sees("landing_stuck", waitKinds, stuck)
	contains(t, w.digestOf("stuck"), "Commit or stash a.go.")

	w.land("held", "", "[]", stuck)
	w.owner.sees("", inboxCards)
	w.owner.sees("landing", waitKinds, stuck)

	w.land("stuck", "Sign it.", "[]", stuck)
	w.owner.do("board_inbox_resolve($1, 'clear')", w.owner.value("id FROM board_inbox()"))
	w.land("stuck", "Sign it.", "[]", stuck)
	w.owner.sees("", inboxCards)
}

func TestCauseThatHoldsARepoIsToldOnceAndClearedByALanding(t *testing.T) {
	for _, step := range []string{"repo-stuck", "base-fails"} {
		t.Run(step, func(t *testing.T) {
			w := newShop(t, "")
			cards := []string{w.shopCard(), w.shopCard(), w.shopCard()}
			for _, card := range cards {
				w.submit(card, passes)
			}
			w.land(step, "Nothing can land.", fails, cards[:2]...)
			w.land(step, "Nothing can land.", fails, cards[:2]...)
			w.owner.sees(cards[0], inboxCards)
			w.owner.sees(map[string]string{"repo-stuck": "landing_stuck", "base-fails": "landing"}[step], waitKinds, cards[2])

			w.land("returned", "It conflicts.", "[]", cards[0])
			w.owner.sees(cards[1], inboxCards)
			w.land("landed", "", "[]", cards[2])
			w.owner.sees("", inboxCards)
			w.owner.sees("landing", waitKinds, cards[1])
		})
	}
}

func TestLanderIsGivenTheWholeQueue(t *testing.T) {
	w := newShop(t, ", land => 'squash'")
	w.owner.all("generate_series(1, 201) n, board_card_create(title => n::text, assignee => 'ada', repo => 'shop')")
	w.ada.all(`generate_series(1, 201) n, board_card_claim(repos => '{shop}', host => n::text, brief => false) c,
		board_change_submit(c.card_id, c.run_id, repeat('a', 40), repeat('b', 40), files => $1, checks => $2) s`, oneFile, passes)
	w.ada.sees("201", "cardinality(cards) FROM board_landing_claim('shop')")
}
