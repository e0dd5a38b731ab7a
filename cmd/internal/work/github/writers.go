package github

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"
)

// permissionLife is how long someone is still heard after their access is taken away.
const permissionLife = time.Minute

// ActorFields selects an Actor.
const ActorFields = "{ __typename login }"

// Actor is an account. One that has been deleted is nil.
type Actor struct {
	Type  string `json:"__typename"`
	Login string
}

// String is the account's name as the host shows it.
func (a *Actor) String() string {
	switch {
	case a == nil:
		return "ghost"
	case a.Type == "Bot":
		return strings.TrimSuffix(a.Login, "[bot]") + "[bot]"
	}
	return a.Login
}

type permission struct {
	writes bool
	asked  time.Time
}

// permissions are by repo and login.
var permissions sync.Map

// Hears reports whether an account's words may reach an agent: it is a person who may write to the repository, or one
// of the repo's bots. How someone is associated with the repository says nothing, since a member may only read.
func (r Repo) Hears(ctx context.Context, who *Actor) (bool, error) {
	switch {
	case who == nil:
		return false, nil
	case who.Type == "Bot":
		return slices.ContainsFunc(r.Bots, func(bot string) bool {
			return strings.EqualFold(strings.TrimSuffix(bot, "[bot]"), strings.TrimSuffix(who.Login, "[bot]"))
		}), nil
	case who.Type != "User":
		return false, nil
	}
	key := r.String() + " " + who.Login
	if known, ok := permissions.Load(key); ok && time.Since(known.(permission).asked) < permissionLife {
		return known.(permission).writes, nil
	}
	// The host gives every role as one of admin, write, read and none.
	var answer struct{ Permission string }
	err := r.Get(ctx, "collaborators/"+url.PathEscape(who.Login)+"/permission", &answer)
	if refusal, ok := errors.AsType[*RefusedError](err); err != nil && (!ok || refusal.Status != http.StatusNotFound) {
		return false, err
	}
	writes := answer.Permission == "admin" || answer.Permission == "write"
	permissions.Store(key, permission{writes, time.Now()})
	return writes, nil
}

// CommentFields selects a Comment, of any of the types that have those fields.
const CommentFields = "id body createdAt isMinimized viewerDidAuthor lastEditedAt author " + ActorFields + " editor " + ActorFields

// Comment is a comment of any kind, or a review.
type Comment struct {
	ID, Body                     string
	CreatedAt                    time.Time
	LastEditedAt                 *time.Time
	IsMinimized, ViewerDidAuthor bool
	Author, Editor               *Actor
}

// HearsComment reports whether a comment may reach an agent. Its author must be heard, and so must whoever edited it
// last. One that is hidden, or that Board wrote, is not heard.
func (r Repo) HearsComment(ctx context.Context, c Comment) (bool, error) {
	if c.IsMinimized || strings.HasPrefix(c.Body, markStart) {
		return false, nil
	}
	heard, err := r.Hears(ctx, c.Author)
	if heard && c.LastEditedAt != nil {
		return r.Hears(ctx, c.Editor)
	}
	return heard, err
}

// KeyOf is the key in the Mark of a comment that Board wrote, on any writer's machine. For any other, it is empty.
func (r Repo) KeyOf(ctx context.Context, c Comment) (key string, err error) {
	rest, ours := strings.CutPrefix(c.Body, markStart)
	if ours && !c.ViewerDidAuthor {
		ours, err = r.Hears(ctx, c.Author)
	}
	if ours {
		key, _, _ = strings.Cut(rest, " -->")
	}
	return key, err
}
