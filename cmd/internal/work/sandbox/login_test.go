package sandbox

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"agentboard/cmd/internal/work/sandbox/provider"
)

func TestARenewedLoginReachesThePersonAndEveryAgent(t *testing.T) {
	t.Parallel()
	for runtime, form := range map[string]string{
		"claude-code": `{"claudeAiOauth":{"refreshToken":%q},"mcpOAuth":{"notes":"made-up-secret"}}`,
		"codex":       `{"tokens":{"account_id":"one","refresh_token":%q}}`,
	} {
		b, program := newRig(t), provider.For(runtime, nil)[0]
		persons := program.Folder + "/" + program.Login.File
		b.write(persons, fmt.Sprintf(form, "first"))
		places, logins := []string{persons}, []login{}
		for _, name := range []string{"ada", "eve"} {
			kept, err := Agent{State: b.path(name), Variables: b.person}.furnish(program)
			b.check(err)
			places, logins = append(places, name+"/"+program.Folder[1:]+"/"+program.Login.File), append(logins, kept)
		}
		// change replaces a file by renaming, as the programs do, and then wants this token in all three places.
		change := func(place, content, token string, mend bool) {
			t.Helper()
			b.write(place+".new", content)
			b.check(os.Rename(b.path(place+".new"), b.path(place)))
			for _, kept := range slices.Repeat(logins, 2) {
				b.check(kept.exchange(mend))
			}
			for _, place := range places {
				if !strings.Contains(b.read(place), `"`+token+`"`) {
					t.Errorf("%s holds %s, want the token %s", place, b.read(place), token)
				}
			}
		}
		change(persons, fmt.Sprintf(form, "second"), "second", false)
		if strings.Contains(b.read(places[1]), "made-up-secret") {
			t.Errorf("an agent has %s", b.read(places[1]))
		}
		change(places[1], strings.Replace(fmt.Sprintf(form, "third"), "made-up-secret", "planted", 1), "third", false)
		if b.read(persons) != fmt.Sprintf(form, "third") {
			t.Errorf("the person has %s", b.read(persons))
		}
		// A program whose own renewal has failed clears its login.
		for _, spoilt := range []string{fmt.Sprintf(form, ""), "{}", "null", "not JSON", `{"tokens":{"account_id":"other","refresh_token":"x"}}`} {
			change(places[2], spoilt, "third", true)
		}

		b.check(os.Remove(b.path(persons)))
		if b.check(logins[0].exchange(false)); exists(b.path(places[1])) || exists(b.path(persons)) {
			t.Error("the login is still there after the person has signed out")
		}
	}
}
