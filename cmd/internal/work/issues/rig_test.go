package issues_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/testkit/githubtest"
	"agentboard/cmd/internal/testkit/servertest"
	"agentboard/cmd/internal/work/github"
	"agentboard/cmd/internal/work/issues"
	"agentboard/store/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

// rig is a board, and a host on which wes may write and tia may only triage. A test plays each round itself.
type rig struct {
	*testing.T
	host    *githubtest.Host
	server  *servertest.Server
	agent   *client.Client
	watcher *issues.Watcher
}

func newRig(t *testing.T) *rig {
	t.Helper()
	t.Parallel()
	host := githubtest.StartEnterprise(t)
	host.Do(func() { host.Roles["wes"], host.Roles["tia"], host.Labels = "write", "triage", []string{"board"} })
	return newBoard(t, host)
}

func newBoard(t *testing.T, host *githubtest.Host) *rig {
	t.Helper()
	r := &rig{T: t, host: host, server: servertest.Start(t)}
	r.watcher = r.machine("laptop")
	owner := r.watcher.Board
	_, err := client.RepoSet(t.Context(), owner, client.RepoSetInput{Name: "shop"})
	r.check(err)
	_, err = client.MemberCreate(t.Context(), owner, client.MemberCreateInput{Name: "ada", Runtime: "shell"})
	r.check(err)
	token, err := client.TokenCreate(t.Context(), owner, client.TokenCreateInput{Member: "ada"})
	r.check(err)
	r.agent = owner.WithToken(*token.TokenCreate.Secret)
	return r
}

// machine is the watcher of a process that has just started.
func (r *rig) machine(name string) *issues.Watcher {
	r.Helper()
	repo, err := github.Parse(r.host.Address())
	r.check(err)
	repo.Environ, repo.Bots = append([]string{"HOME=" + r.TempDir()}, r.host.Environ...), []string{"helper"}
	owner := client.New(r.server.URL, r.server.OwnerToken)
	r.Cleanup(owner.Close)
	return &issues.Watcher{
		Board: owner, Host: repo, Repo: "shop", Label: "board", Name: name, Lease: time.Hour, Say: r.Logf,
		Mask: func(_ context.Context, text string) (string, error) {
			return strings.ReplaceAll(text, "hunter2", "***"), nil
		},
	}
}

func (r *rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// after does something on the host, and then plays a round.
func (r *rig) after(act func()) {
	r.Helper()
	r.host.Do(act)
	r.round()
}

func (r *rig) round() time.Duration {
	r.Helper()
	pause, err := r.watcher.Round(r.Context())
	r.check(err)
	return pause
}

// labelled files an issue as a stranger, which wes labels.
func (r *rig) labelled(body string) (issue *githubtest.Issue) {
	r.host.Do(func() { issue = r.host.OpenIssue("stranger", "The cart is wrong", body).AddLabel("wes", "board") })
	return issue
}

func (r *rig) sql(query string) (text string) {
	r.Helper()
	database := storetest.Connect(r, r.server.DatabaseURL)
	defer database.Close(r.Context())
	_, err := database.Exec(r.Context(), "SELECT set_config('org.token', $1, false)", r.server.OwnerToken)
	r.check(err)
	r.check(database.QueryRow(r.Context(), "WITH q (v) AS ("+query+") SELECT coalesce(string_agg(v::text, '|'), '') FROM q").Scan(&text))
	return text
}

func (r *rig) sees(want, query string) {
	r.Helper()
	if got := r.sql(query); got != want {
		r.Fatalf("%s gives %q, want %q", query, got, want)
	}
}

// holds fails unless a text has each of the parts, and lacks each that begins with "!".
func (r *rig) holds(text string, parts ...string) {
	r.Helper()
	for _, part := range parts {
		if part, unwanted := strings.CutPrefix(part, "!"); strings.Contains(text, part) == unwanted {
			r.Fatalf("want %q (%t) in:\n%s", part, !unwanted, text)
		}
	}
}

func (r *rig) brief() string { return r.sql("SELECT board_card_context(id) FROM cards") }

// said is the comments that Board has written on an issue.
func (r *rig) said(issue *githubtest.Issue) (bodies []string) {
	r.host.Do(func() {
		for _, c := range issue.Comments {
			if c.ViewerDidAuthor() && strings.HasPrefix(c.Body, "<!--") {
				bodies = append(bodies, c.Body)
			}
		}
	})
	return bodies
}

func (r *rig) saysOnly(issue *githubtest.Issue, standing string) {
	r.Helper()
	if said := r.said(issue); len(said) != 1 || !strings.Contains(said[0], standing) {
		r.Fatalf("Board has said %q, want one comment with %q", said, standing)
	}
}

func (r *rig) claim() string {
	r.Helper()
	card := r.sql("SELECT id FROM cards")
	_, err := client.CardClaim(r.Context(), r.agent, client.CardClaimInput{Card: &card, AnyAgent: new(true), Repos: []string{"shop"}})
	r.check(err)
	return card
}

// land stands for a change that has landed with no closing keyword.
func (r *rig) land() {
	r.Helper()
	r.sql("SELECT board_card_move(id, 'done', force => true) FROM cards")
	r.sql(`INSERT INTO card_changes (card_id, repo, state, base, head, landed_commit)
		SELECT id, repo, 'landed', repeat('a', 40), repeat('b', 40), repeat('c', 40) FROM cards RETURNING 1`)
}
