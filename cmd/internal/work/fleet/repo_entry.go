package fleet

import (
	"errors"
	"time"

	"agentboard/cmd/internal/cli/document"
	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/work/sandbox"
)

// Repo is an entry under repos.
type Repo struct {
	Path     string            `json:"path"`
	Base     string            `json:"base"`
	Remote   string            `json:"remote"`
	Setup    string            `json:"setup"`
	Checks   document.Commands `json:"check"`
	Timeout  *time.Duration    `json:"timeout"`
	Reviewer string            `json:"reviewer"`
	Land     *client.Land      `json:"land"`
	Sandbox  *bool             `json:"sandbox"`
	Writable []string          `json:"writable"`
}

// Check finds what is wrong with a repo's keys, taken together.
func (r *Repo) Check() error {
	switch {
	case client.Value(r.Land) == client.LandPullRequest && r.Remote == "":
		return errors.New("a pull request needs a remote; add `remote: origin`")
	case r.Timeout != nil && *r.Timeout <= 0:
		return errors.New("its timeout must be more than 0")
	}
	return nil
}

// reach is what a repo's entry grants to its workers, its setup and its checks.
func (f File) reach(r Repo) (reach sandbox.Reach) {
	for _, path := range r.Writable {
		reach.Writable = append(reach.Writable, f.resolve(path))
	}
	return reach
}
