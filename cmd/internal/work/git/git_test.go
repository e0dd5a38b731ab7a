package git_test

import (
	"testing"

	"agentboard/cmd/internal/work/git"
)

func TestAnAddressLosesItsLoginAndNothingElse(t *testing.T) {
	for given, want := range map[string]string{
		"url = https://me:made-up@m.test/simple":                "url = https://m.test/simple",
		"https://me:made/up@m.test/simple":                      "https://m.test/simple",
		`"https://m.test/simple?token=made-up"`:                 `"https://m.test/simple"`,
		"https://m.test/t/ab-0123456789-0123456789/private":     "https://m.test/private",
		"https://m.test:8080/@scope/name https://m.test/t/shop": "https://m.test:8080/@scope/name https://m.test/t/shop",
	} {
		if got := git.WithoutLogins(given); got != want {
			t.Errorf("%s gives %s, want %s", given, got, want)
		}
	}
}
