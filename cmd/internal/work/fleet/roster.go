package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/plaintext"
	"agentboard/cmd/internal/work/lane"
	"agentboard/store/fault"
)

// memberKeys are the keys of an agent that the roster holds.
type memberKeys struct {
	Runtime      string      `json:"runtime"`
	Role         client.Role `json:"role"`
	Team         string      `json:"team"`
	MaxRuns      *int        `json:"maxRuns"`
	Capabilities []string    `json:"capabilities"`
	Repos        []string    `json:"repos"`
}

func (a Agent) memberKeys() memberKeys {
	return memberKeys{a.Runtime, valueOr(a.Role, client.RoleMember), client.Value(a.Team), a.MaxRuns, a.Capabilities, a.Repos}
}

// changesSince gives the edit that sets only the keys that differ, and their names.
func (now memberKeys) changesSince(then memberKeys) (edit client.MemberUpdateInput, keys []string) {
	differs := func(key string, same bool) bool {
		if !same {
			keys = append(keys, key)
		}
		return !same
	}
	if differs("runtime", now.Runtime == then.Runtime) {
		edit.Runtime = &now.Runtime
	}
	if differs("role", now.Role == then.Role) {
		edit.Role = &now.Role
	}
	if differs("team", now.Team == then.Team) {
		edit.Team = client.Optional(now.Team)
		if edit.Team == nil {
			edit.Clear = append(edit.Clear, "team")
		}
	}
	if differs("max-runs", valueOr(now.MaxRuns, -1) == valueOr(then.MaxRuns, -1)) {
		edit.MaxRuns = now.MaxRuns
		if edit.MaxRuns == nil {
			edit.Clear = append(edit.Clear, "maxRuns")
		}
	}
	if differs("capabilities", slices.Equal(now.Capabilities, then.Capabilities)) {
		edit.Capabilities = append([]string{}, now.Capabilities...)
	}
	if differs("repos", slices.Equal(now.Repos, then.Repos)) {
		edit.Repos = append([]string{}, now.Repos...)
	}
	return edit, keys
}

// roster finds each agent's member and token.
type roster struct {
	Fleet
	state *state
	// me is whom Board acts as, and is empty if it has no credential. Only a person's credential changes the roster.
	me client.Member
	// news is nil, but for a reload.
	news *news
}

// openRoster finds out whom the fleet acts as. Close the roster's state when done.
func (f Fleet) openRoster(ctx context.Context) (r roster, err error) {
	r.Fleet = f
	if f.Token != "" {
		answer, err := client.Me(ctx, f.Board)
		if err != nil {
			return r, err
		}
		r.me = answer.Me
	}
	r.state, err = openState(f.Board.URL())
	return r, err
}

// login is an agent's member and token. The member may have been renamed since the file was written.
type login struct{ member, token string }

func (r roster) enrol(ctx context.Context, name string) (login, error) {
	if token := lane.TokenIn(r.File.envFile(name)); token != "" {
		return r.holder(ctx, token)
	} else if r.me.Name == name && !isPerson(r.me.Runtime) {
		return login{name, r.Token}, nil
	}
	known := r.state.of(name)
	found, err := r.holder(ctx, known.Token)
	if err != nil && !fault.Is(err, fault.Unauthenticated) {
		return found, err
	} else if !isPerson(r.me.Runtime) {
		if err != nil {
			err = errNoToken
		}
		return found, err
	}

	tokens, err := client.TokenList(ctx, r.Board, nil)
	if err != nil {
		return found, err
	}
	isOurs := func(t client.Token) bool { return t.Id == known.TokenID && client.Value(t.Label) == r.label() }
	if at := slices.IndexFunc(tokens.Tokens, isOurs); at >= 0 {
		found.member = tokens.Tokens[at].Member.Name
	}
	found.member = cmp.Or(found.member, name)
	if err = r.apply(ctx, name, found.member, known); err == nil && found.token == "" {
		found.token, err = r.newToken(ctx, found.member, known, tokens.Tokens)
	}
	if fault.Is(err, fault.Forbidden) && found.token != "" {
		r.Say("%s: left as it is on the board: %s", found.member, fault.From(err).Message)
		err = nil
	}
	return found, errors.Join(err, r.state.save())
}

var errNoToken = fault.New(fault.Unauthenticated,
	"this machine has no token for it; put one from `board token create` in its env file, as BOARD_TOKEN")

func (r roster) holder(ctx context.Context, token string) (login, error) {
	if token == "" {
		return login{}, errNoToken
	}
	answer, err := client.Me(ctx, r.Board.WithToken(token))
	if err != nil {
		return login{}, err
	}
	return login{answer.Me.Name, token}, nil
}

// apply adds a missing member. One that is there gets only the keys that have changed in the file since the last time.
func (r roster) apply(ctx context.Context, name, member string, known *enrolment) error {
	all, err := client.MemberList(ctx, r.Board)
	if err != nil {
		return err
	}
	a := r.File.Agents[name]
	at := slices.IndexFunc(all.Members, func(m client.Member) bool { return m.Name == member })
	last, seen := known.Applied[r.File.Path]
	switch edit, keys := a.memberKeys().changesSince(last); {
	case at < 0:
		if _, err := client.MemberCreate(ctx, r.Board, client.MemberCreateInput{
			Name: name, Runtime: a.Runtime, Role: a.Role, Team: a.Team, MaxRuns: a.MaxRuns, Capabilities: a.Capabilities, Repos: a.Repos,
		}); err != nil {
			return err
		}
		r.Say("%s: added to the board.", name)
	case all.Members[at].Disabled:
		return fault.New(fault.Forbidden, "%s is disabled; enable it on the Team page", member)
	case isPerson(all.Members[at].Runtime):
		return fault.New(fault.Conflict, "%s is a person on this board; give the agent another name", member)
	case !seen:
		m := all.Members[at]
		onBoard := memberKeys{m.Runtime, m.Role, client.Value(m.Team).Slug, m.MaxRuns, m.Capabilities, m.Repos}
		if _, keys = a.memberKeys().changesSince(onBoard); len(keys) > 0 {
			r.Say("%s: already on the board, which keeps its own %s.", member, strings.Join(keys, ", "))
		}
	case len(keys) > 0:
		edit.Member = member
		if _, err := client.MemberUpdate(ctx, r.Board, edit); err != nil {
			return err
		}
		r.Say("%s: changed %s.", member, strings.Join(keys, ", "))
	}
	known.Applied[r.File.Path] = a.memberKeys()
	return nil
}

// newToken makes a token, after revoking any that this machine made before and has lost.
func (r roster) newToken(ctx context.Context, member string, known *enrolment, tokens []client.Token) (string, error) {
	for _, t := range tokens {
		if t.Member.Name == member && client.Value(t.Label) == r.label() && t.RevokedAt == nil {
			if _, err := client.TokenRevoke(ctx, r.Board, client.TokenRevokeInput{Id: t.Id}); err != nil {
				return "", err
			}
		}
	}
	made, err := client.TokenCreate(ctx, r.Board, client.TokenCreateInput{Member: member, Label: new(r.label())})
	if err != nil {
		return "", err
	}
	if known.Token != "" {
		r.Say("%s: its token had ended, so it has a new one.", member)
	}
	known.Token, known.TokenID = client.Value(made.TokenCreate.Secret), made.TokenCreate.Token.Id
	return known.Token, nil
}

// label tells this user's tokens on this machine from any other's.
func (r roster) label() string {
	host, _ := os.Hostname() // The folder alone will do.
	return plaintext.CutMiddle(fmt.Sprintf("board up on %s, %s", host, filepath.Dir(r.state.path)), 100)
}
