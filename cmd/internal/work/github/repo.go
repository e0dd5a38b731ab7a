// Package github talks to GitHub, and to GitHub Enterprise, through the program gh, which holds the person's sign-in.
// docs/github.md is its manual. It holds to these rules:
//
//   - What someone wrote on the host is passed on only if Hears says so.
//   - All that one process asks of a host takes turns, and stops while the host says that a rate limit is reached.
//   - Text from the board is written to the host only through Quiet.
package github

import (
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"agentboard/cmd/internal/work/git"
)

// Repo is one repository on a host. It is safe for concurrent use.
type Repo struct {
	Host, Owner, Name string
	// Bots are the apps whose words are heard, with or without "[bot]".
	Bots []string
	// Environ is gh's environment.
	Environ []string
	// Charge, if it is set, is told of each request that the host has answered, with the API whose limit it counts against.
	Charge func(api string)
}

func (r Repo) String() string { return r.Host + "/" + r.Owner + "/" + r.Name }

// An address is a URL, the short form that ssh takes, or HOST/OWNER/NAME.
var addressForm = regexp.MustCompile(`^(?:[a-z+]+://)?(?:[^/]*@)?(\w[\w.-]*)(?:(?::\d+)?/|:/?)(\w[\w.-]*)/([\w.-]+?)(?:\.git)?/?$`)

// Parse reads a repository's address. OWNER/NAME alone is on github.com.
func Parse(address string) (Repo, error) {
	whole := address
	if strings.Count(address, "/") == 1 && !strings.Contains(address, ":") {
		whole = "github.com/" + address
	}
	parts := addressForm.FindStringSubmatch(whole)
	if parts == nil {
		return Repo{}, fmt.Errorf("%q is not a repository on GitHub, such as github.com/acme/shop", git.WithoutLogins(address))
	}
	host := strings.ToLower(parts[1])
	if strings.HasSuffix(host, ".github.com") { // as www and ssh are
		host = "github.com"
	}
	return Repo{Host: host, Owner: parts[2], Name: parts[3]}, nil
}

// OfRemote finds the repository that one of a checkout's remotes stands for.
func OfRemote(ctx context.Context, checkout git.Git, remote string) (Repo, error) {
	// The address that git uses comes first, and then the one that was written, before any insteadOf.
	used, _ := checkout.Run(ctx, "remote", "get-url", "--", remote) // There is then no such remote.
	for _, address := range []string{used, checkout.Setting(ctx, "remote."+remote+".url")} {
		repo, err := Parse(address)
		if err != nil || !strings.Contains(address, ":") {
			continue
		}
		if !strings.HasPrefix(address, "http") {
			repo.Host = behindAlias(ctx, repo.Host)
		}
		return repo, nil
	}
	return Repo{}, fmt.Errorf("the address of the remote %s does not name a repository on GitHub; add `github: HOST/OWNER/NAME` to board.yaml", remote)
}

// IsOnGitHub reports whether its host is GitHub's own, or one that gh has been set up for. gh would send its token for
// Enterprise to any host, so ask this first where nobody has said that the remote is GitHub's.
func (r Repo) IsOnGitHub(ctx context.Context) bool {
	if r.Host == "github.com" || strings.HasSuffix(r.Host, ".ghe.com") || slices.Contains(r.Environ, "GH_HOST="+r.Host) {
		return true
	}
	user, _ := r.command(ctx, "config", "get", "user", "--host", r.Host).Output() // It then prints nothing.
	return strings.TrimSpace(string(user)) != ""
}

// behindAlias is the host that ssh's own settings give for a name. Asking for them connects to nothing.
func behindAlias(ctx context.Context, host string) string {
	settings, _ := exec.CommandContext(ctx, "ssh", "-G", host).Output() //nolint:gosec // A host's name begins with no dash.
	if slices.Contains([]string{"hostname github.com", "hostname ssh.github.com"}, hostnameLine.FindString(string(settings))) {
		return "github.com"
	}
	return host
}

var hostnameLine = regexp.MustCompile(`(?m)^hostname .*$`)
