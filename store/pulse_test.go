package store

import (
	"testing"
	"time"

	"agentboard/graph/model"
	"agentboard/store/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

func TestAClaimThatEndsAnOutageRecordsItAndWinsOneCard(t *testing.T) {
	t.Parallel()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	database := storetest.Database(t)
	s, err := Open(t.Context(), Config{URL: database})
	check(err)
	defer s.Close()
	token, err := s.Bootstrap(t.Context(), "owner")
	check(err)
	owner := WithCredential(t.Context(), Credential{Token: token})
	_, err = Call[model.Member](owner, s, "board_member_create", map[string]string{"name": "bot", "runtime": "sh"})
	check(err)
	for range 2 {
		_, err = Call[model.Card](owner, s, "board_card_create", map[string]string{"title": "Work", "assignee": "bot"})
		check(err)
	}
	made, err := Call[struct{ Secret string }](owner, s, "board_token_create", map[string]string{"member": "bot"})
	check(err)

	// The server has been away, and other claims have every turn, so that this one goes in a group.
	s.pulse.last.Store(new(time.Now().Add(-time.Hour)))
	for range cap(s.claims.turns) {
		s.claims.turns <- struct{}{}
	}
	won, err := s.CardClaim(WithCredential(t.Context(), Credential{Token: made.Secret}), model.CardClaimInput{}, ClaimParts{})
	if err != nil || len(won) != 1 {
		t.Errorf("the claim won %d cards, with the error %v", len(won), err)
	}
	var runs int
	var recorded bool
	check(storetest.Connect(t, database).QueryRow(t.Context(),
		`SELECT (SELECT count(*) FROM card_runs), coalesce(pulse_at > now() - interval '1 hour', false) FROM board_private.settings`).Scan(&runs, &recorded))
	if runs != 1 || !recorded {
		t.Errorf("%d runs were opened, and the pulse was recorded is %t", runs, recorded)
	}
}
