package fleet

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/testkit/githubtest"
)

// useHost sends all of gh's requests to a stand-in, which gh may have been signed in to.
func useHost(t *testing.T, host *githubtest.Host, signedIn bool) {
	t.Helper()
	for _, entry := range host.Environ {
		variable, value, _ := strings.Cut(entry, "=")
		t.Setenv(variable, value)
	}
	if signedIn {
		settings := t.TempDir()
		t.Setenv("GH_CONFIG_DIR", settings)
		if err := os.WriteFile(filepath.Join(settings, "hosts.yml"), []byte(host.Name+":\n  user: operator\n  oauth_token: made-up\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestInitChoosesPullRequestsForAProtectedBaseOnGitHub(t *testing.T) {
	for name, c := range map[string]struct {
		rules              githubtest.Rules
		signedOut, unknown bool
		land               client.Land
	}{
		"a ruleset":                    {rules: githubtest.Rules{Approvals: 1}, land: client.LandPullRequest},
		"branch protection":            {rules: githubtest.Rules{Classic: true}, land: client.LandPullRequest},
		"no rule":                      {land: client.LandSquash},
		"signed out":                   {rules: githubtest.Rules{Approvals: 1}, signedOut: true, land: client.LandSquash},
		"a host that gh does not know": {rules: githubtest.Rules{Approvals: 1}, unknown: true, land: client.LandSquash},
	} {
		t.Run(name, func(t *testing.T) {
			host := githubtest.StartEnterprise(t)
			host.Do(func() { host.Rules, host.SignedOut = c.rules, c.signedOut })
			useHost(t, host, !c.unknown)
			repo, text, notes := initIn(t, "git remote add origin https://"+host.Address()+".git")
			if client.Value(repo.Land) != c.land || (repo.Remote == "origin") != (c.land == client.LandPullRequest) ||
				strings.Contains(strings.Join(notes, ""), "gh auth login") != c.signedOut {
				t.Errorf("the notes are %q, and the file is:\n%s", notes, text)
			}
			for _, key := range []string{"# github: " + host.Address(), "# bots: ", "# issues: "} {
				if strings.Contains(text, key) == c.unknown {
					t.Errorf("the file is wrong about %q:\n%s", key, text)
				}
			}
			host.Do(func() {
				if c.unknown && host.Points > 0 {
					t.Error("a host that gh does not know was sent the token")
				}
			})
		})
	}
}
