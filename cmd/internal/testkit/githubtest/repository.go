package githubtest

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
)

const repositoryID = "R_shop"

// Repository is acme/shop.
type Repository struct{ h *Host }

// Repository finds no other.
func (q Query) Repository(args Args) (*Repository, error) {
	if name := args.String("owner") + "/" + args.String("name"); name != "acme/shop" {
		return nil, typedError{"NOT_FOUND", fmt.Sprintf("Could not resolve to a Repository with the name '%s'.", name)}
	}
	return &Repository{q.h}, nil
}

// ID is the repository's.
func (*Repository) ID() string { return repositoryID }

// User is a person's account.
type User struct{ Login string }

// Bot is an app's account. GraphQL gives its login without "[bot]".
type Bot struct{ Login string }

// actor is the bot for a login that ends in "[bot]", a deleted account for an empty one, and otherwise the user.
func actor(login string) any {
	if name, isBot := strings.CutSuffix(login, "[bot]"); isBot {
		return Bot{name}
	} else if login == "" {
		return nil
	}
	return User{login}
}

// servePermission answers as for a public repository, which anyone may read.
func (h *Host) servePermission(w http.ResponseWriter, r *http.Request) {
	role := cmp.Or(h.Roles[r.PathValue("login")], "read")
	answer(w, http.StatusOK, object{"role_name": role, "permission": cmp.Or(map[string]string{"maintain": "write", "triage": "read"}[role], role)})
}
