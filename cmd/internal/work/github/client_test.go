package github_test

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"agentboard/cmd/internal/testkit/githubtest"
	"agentboard/cmd/internal/work/git"
	"agentboard/cmd/internal/work/github"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T) (*githubtest.Host, github.Repo) {
	t.Helper()
	t.Parallel()
	host := githubtest.StartEnterprise(t)
	repo, err := github.Parse(host.Address())
	check(t, err)
	repo.Environ = slices.Concat(host.Environ, []string{"HOME=" + t.TempDir(), "CLICOLOR_FORCE=1", "GH_FORCE_TTY=1", "GH_REPO=another/repo"})
	return host, repo
}

func ask(t *testing.T, repo github.Repo) error {
	t.Helper()
	return repo.Query(t.Context(), "query($owner: String!, $name: String!) { repository(owner: $owner, name: $name) { id } }", nil, nil)
}

func TestARemoteNamesItsHostAndRepository(t *testing.T) {
	checkout := git.In(t.TempDir(), []string{"PATH=" + os.Getenv("PATH")})
	check(t, checkout.Do(t.Context(), "init"))
	checkout = checkout.Set("url.https://github.com/.insteadOf", "gh:").Set("url./mirror/.insteadOf", "https://mirrored.test/")
	check(t, checkout.Do(t.Context(), "remote", "add", "origin", "none"))
	for address, want := range map[string]string{
		"https://github.com/acme/shop.git":            "github.com/acme/shop",
		"https://ada:secret@GitHub.com/acme/shop.js/": "github.com/acme/shop.js",
		"git@github.com:acme/shop.git":                "github.com/acme/shop",
		"ssh://git@ssh.github.com:443/acme/shop":      "github.com/acme/shop",
		"git@code.acme.test:37/shop.git":              "code.acme.test/37/shop",
		"gh:acme/shop":                                "github.com/acme/shop",
		"https://mirrored.test/acme/shop":             "mirrored.test/acme/shop",
		"https://lab.test/group/team/shop":            "",
		"/srv/acme/shop.git":                          "",
		"acme/shop":                                   "",
	} {
		check(t, checkout.Do(t.Context(), "remote", "set-url", "origin", address))
		if repo, err := github.OfRemote(t.Context(), checkout, "origin"); (err == nil) != (want != "") || err == nil && repo.String() != want {
			t.Errorf("%s is %v (%v), want %q", address, repo, err, want)
		}
	}
}

func TestOnlyWritersAndNamedBotsAreHeard(t *testing.T) {
	host, repo := start(t)
	repo.Bots = []string{"Linter[bot]"}
	host.Do(func() {
		host.Roles = map[string]string{"ann": "admin", "max": "maintain", "wes": "write", "tia": "triage", "rex": "read"}
	})
	user := func(login string) *github.Actor { return &github.Actor{Type: "User", Login: login} }
	bot := func(login string) *github.Actor { return &github.Actor{Type: "Bot", Login: login} }
	edited := new(time.Now())
	for name, c := range map[string]github.Comment{
		"heard: an admin":            {Author: user("ann")},
		"heard: a maintainer":        {Author: user("max")},
		"heard: a named bot":         {Author: bot("linter")},
		"heard: a writer's edit":     {Author: user("wes"), Editor: user("ann"), LastEditedAt: edited},
		"heard: a quote of Board's":  {Author: user("wes"), Body: "> " + github.Mark("status")},
		"a triager":                  {Author: user("tia")},
		"a reader":                   {Author: user("rex")},
		"a user with a bot's name":   {Author: user("linter")},
		"a bot with a writer's name": {Author: bot("wes")},
		"a deleted account":          {},
		"a bot's edit":               {Author: user("wes"), Editor: bot("other"), LastEditedAt: edited},
		"a deleted account's edit":   {Author: user("wes"), LastEditedAt: edited},
		"a stranger's, once edited":  {Author: user("sam"), Editor: user("wes"), LastEditedAt: edited},
		"a hidden comment":           {Author: user("wes"), IsMinimized: true},
		"Board's own":                {Author: user("wes"), Body: github.Mark("status") + "It has landed."},
	} {
		if heard, err := repo.HearsComment(t.Context(), c); err != nil || heard != strings.HasPrefix(name, "heard") {
			t.Errorf("%s: heard is %v (%v)", name, heard, err)
		}
	}
}

func TestNothingIsSentWhileALimitIsReached(t *testing.T) {
	for name, c := range map[string]struct {
		limits     githubtest.Limits
		wait       time.Duration
		stopsOther bool
	}{
		"primary":               {githubtest.Limits{Hourly: 5000, Points: 5000}, time.Hour, false},
		"secondary":             {githubtest.Limits{Throttled: true}, time.Minute, true},
		"secondary with a time": {githubtest.Limits{Throttled: true, RetryAfter: 10 * time.Minute}, 10 * time.Minute, true},
	} {
		t.Run(name, func(t *testing.T) {
			host, repo := start(t)
			host.Do(func() { host.Limits = c.limits })
			sibling := repo
			sibling.Name = "another"
			for _, err := range []error{ask(t, repo), ask(t, sibling)} {
				if limit, ok := errors.AsType[*github.LimitError](err); !ok || time.Until(limit.Until).Round(time.Minute) != c.wait {
					t.Errorf("got %v, want a wait of %v", err, c.wait)
				}
			}
			if _, err := repo.Hears(t.Context(), &github.Actor{Type: "User", Login: "sam"}); (err != nil) != c.stopsOther {
				t.Errorf("the other API answered %v", err)
			}
			host.Do(func() {
				if host.Refused != 1 {
					t.Errorf("the host refused %d calls", host.Refused)
				}
			})
		})
	}
}

func TestARefusalIsToldFromASignOut(t *testing.T) {
	host, repo := start(t)
	missing, tokenless := repo, repo
	missing.Name = "missing"
	if err := ask(t, missing); !github.IsRefusal(err, "NOT_FOUND") {
		t.Errorf("a missing repository gave %v", err)
	}
	tokenless.Environ = slices.Concat(repo.Environ, []string{"GH_ENTERPRISE_TOKEN="})
	withNone := ask(t, tokenless)
	host.Do(func() { host.SignedOut = true })
	for _, err := range []error{withNone, ask(t, repo)} {
		if err == nil || github.IsRefusal(err) || !strings.Contains(err.Error(), "gh auth login --hostname "+host.Name) {
			t.Errorf("a sign-out gave %v", err)
		}
	}
}

func TestQuietTextNotifiesNobodyAndHidesNothing(t *testing.T) {
	for text, want := range map[string]string{
		"@ada and _@acme/web_, not ada@example.com": "@|ada and _@|acme/web_, not ada@example.com",
		"&#64;ada \\@ada @@ada &COMMAT;ada":         "&#64;|ada \\@|ada @@|ada &COMMAT;|ada",
		github.Mark("status"):                       "<|!-- board status -->",
		"````go\n```\nopen":                         "````go\n```\nopen\n````",
		"```\nclosed\n```":                          "```\nclosed\n```",
	} {
		if got := strings.ReplaceAll(github.Quiet(text), "\u200b", "|"); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestClosingPhrasesAreFoundOutsideCodeAndCanBeDisarmed(t *testing.T) {
	text := "Fixes #1, closed: acme/web#2 and RESOLVES https://github.com/acme/shop/issues/3. Not prefix #4, `fix #5` or\n```\nfix #6"
	want := "Fixes #1|RESOLVES https://github.com/acme/shop/issues/3|closed: acme/web#2"
	if got := strings.Join(github.ClosingPhrases(text), "|"); got != want {
		t.Errorf("found %q, want %q", got, want)
	}
	if left := github.ClosingPhrases(github.WithoutClosing(text)); len(left) > 0 {
		t.Errorf("%q would still close issues", left)
	}
}
