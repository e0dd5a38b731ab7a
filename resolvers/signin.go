package resolvers

import (
	"context"
	"time"

	"agentboard/graph/model"
	"agentboard/store"
	"agentboard/store/fault"
)

// Browser is the far end of an HTTP request, which can be given a session cookie.
type Browser interface {
	Visitor() store.Visitor
	StartSession(secret string, expires time.Time)
	EndSession()
}

type browserKey struct{}

// WithBrowser lets the request under ctx sign in and out.
func WithBrowser(ctx context.Context, browser Browser) context.Context {
	return context.WithValue(ctx, browserKey{}, browser)
}

func (r query) Account(ctx context.Context) (*model.Account, error) {
	return r.store.Account(ctx)
}

func (r mutation) SignIn(ctx context.Context, in model.SignInInput) (*model.MemberPayload, error) {
	return r.startSession(ctx, func(from store.Visitor) (*store.Session, error) { return r.store.SignIn(ctx, in, from) })
}

func (r mutation) SignInWithLink(ctx context.Context, in model.SignInWithLinkInput) (*model.MemberPayload, error) {
	return r.startSession(ctx, func(from store.Visitor) (*store.Session, error) { return r.store.SignInWithLink(ctx, in, from) })
}

func (r mutation) startSession(ctx context.Context, start func(store.Visitor) (*store.Session, error)) (*model.MemberPayload, error) {
	browser, ok := ctx.Value(browserKey{}).(Browser)
	if !ok {
		return nil, fault.New(fault.Invalid, "signing in sets a cookie, so send it by POST from the board's own origin")
	}
	session, err := start(browser.Visitor())
	if err != nil {
		return nil, err
	}
	browser.StartSession(session.Secret, session.ExpiresAt)
	member, err := r.store.Me(ctx)
	return &model.MemberPayload{Member: member}, err
}

func (r mutation) SignOut(ctx context.Context, in model.SignOutInput) (*model.AccountPayload, error) {
	account, own, err := r.store.SignOut(ctx, in)
	if browser, ok := ctx.Value(browserKey{}).(Browser); ok && own {
		browser.EndSession()
	}
	return &model.AccountPayload{Account: account}, err
}

func (r mutation) LoginLinkCreate(ctx context.Context, in model.LoginLinkCreateInput) (*model.LoginLinkPayload, error) {
	return r.store.LoginLinkCreate(ctx, in)
}

func (r mutation) TotpEnrol(ctx context.Context) (*model.TotpEnrolPayload, error) {
	return r.store.TOTPEnrol(ctx)
}

func (r mutation) PasswordSet(ctx context.Context, in model.PasswordSetInput) (*model.AccountPayload, error) {
	account, err := r.store.PasswordSet(ctx, in)
	return &model.AccountPayload{Account: account}, err
}
