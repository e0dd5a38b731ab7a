package resolvers

import (
	"context"

	"agentboard/graph/model"
	"agentboard/store/fault"
)

var errNoSignIn = fault.New(fault.Unavailable, "signing in is not built yet; use a bearer token")

func (query) Account(context.Context) (*model.Account, error) { return nil, errNoSignIn }
func (mutation) SignIn(context.Context, model.SignInInput) (*model.MemberPayload, error) {
	return nil, errNoSignIn
}
func (mutation) SignInWithLink(context.Context, model.SignInWithLinkInput) (*model.MemberPayload, error) {
	return nil, errNoSignIn
}
func (mutation) SignOut(context.Context, model.SignOutInput) (*model.AccountPayload, error) {
	return nil, errNoSignIn
}
func (mutation) LoginLinkCreate(context.Context, model.LoginLinkCreateInput) (*model.LoginLinkPayload, error) {
	return nil, errNoSignIn
}
func (mutation) TotpEnrol(context.Context) (*model.TotpEnrolPayload, error) { return nil, errNoSignIn }
func (mutation) PasswordSet(context.Context, model.PasswordSetInput) (*model.AccountPayload, error) {
	return nil, errNoSignIn
}
