package store

import (
	"context"
	"net/netip"
	"strings"
	"time"
	"unicode/utf8"

	"agentboard/graph/model"
	"agentboard/store/fault"
	"agentboard/store/internal/factor"
)

// Only this process sees a password, so its length is the one rule that is not in SQL.
const minPasswordLength = 10

// Visitor is a browser that asks to sign in.
type Visitor struct {
	Address   netip.Addr
	UserAgent string
}

// network is what failed tries are counted by. One IPv6 client has a whole /64 to choose from.
func (v Visitor) network() string {
	if network, err := v.Address.Prefix(64); err == nil {
		return network.String()
	}
	return v.Address.String()
}

func (v Visitor) userAgent() string { return cleaned(v.UserAgent) }

// Session is a browser's new credential.
type Session struct {
	Secret    string    `json:"secret"`
	ExpiresAt time.Time `json:"expires_at"`
}

// SignIn starts a session from a password and a TOTP code. Its refusal does not say which was wrong.
func (s *Store) SignIn(ctx context.Context, in model.SignInInput, from Visitor) (*Session, error) {
	type factors struct {
		PasswordHash string `json:"password_hash"`
		TOTPSecret   string `json:"totp_secret"`
	}
	name := cleaned(in.Name)
	stored, err := queryOne[factors](ctx, s, asServer, `SELECT to_json(board_private.sign_in_begin($1, $2))`, name, from.network())
	if err != nil {
		return nil, err
	}
	passwordMatches, err := factor.PasswordMatches(ctx, in.Password, stored.PasswordHash)
	if err != nil {
		return nil, fault.From(err)
	}
	step, codeMatches := factor.CodeStep(stored.TOTPSecret, in.Code, time.Now())
	if !passwordMatches || !codeMatches {
		return nil, fault.New(fault.Unauthenticated, "the name, the password or the code is wrong")
	}
	return s.startSession(ctx, `SELECT to_json(board_private.sign_in_finish($1, $2, $3, $4, $5))`,
		name, from.network(), stored.PasswordHash, step, from.userAgent())
}

// SignInWithLink starts a session from the secret of a one-use link.
func (s *Store) SignInWithLink(ctx context.Context, in model.SignInWithLinkInput, from Visitor) (*Session, error) {
	return s.startSession(ctx, `SELECT to_json(board_private.sign_in_with_link($1, $2))`,
		cleaned(strings.TrimSpace(in.Secret)), from.userAgent())
}

// startSession also makes the new session the credential of ctx, since the rest of the request reads as the person
// who has just signed in.
func (s *Store) startSession(ctx context.Context, sql string, args ...any) (*Session, error) {
	session, err := queryOne[Session](ctx, s, asServer, sql, args...)
	if err == nil {
		replaceCredential(ctx, Credential{Token: session.Secret})
	}
	return session, err
}

// SignOut calls board_sign_out, and reports whether the session that it ended was the caller's own.
func (s *Store) SignOut(ctx context.Context, in model.SignOutInput) (account *model.Account, own bool, err error) {
	defer s.recheckCredentials(ctx)
	answer, err := Call[struct {
		Account *model.Account `json:"account"`
		Own     bool           `json:"own"`
	}](ctx, s, "board_sign_out", in)
	if err != nil {
		return nil, false, err
	}
	return answer.Account, answer.Own, nil
}

// Account calls board_account.
func (s *Store) Account(ctx context.Context) (*model.Account, error) {
	return queryOne[model.Account](ctx, s, asNested, `SELECT board_account()`)
}

// LoginLinkCreate calls board_login_link_create.
func (s *Store) LoginLinkCreate(ctx context.Context, in model.LoginLinkCreateInput) (*model.LoginLinkPayload, error) {
	return Call[model.LoginLinkPayload](ctx, s, "board_login_link_create", in)
}

// TOTPEnrol gives the caller a new TOTP secret, which counts once PasswordSet confirms it.
func (s *Store) TOTPEnrol(ctx context.Context) (*model.TotpEnrolPayload, error) {
	secret := factor.NewSecret()
	name, err := queryValue[string](ctx, s, asWriter, `SELECT to_json(board_totp_enrol($1))`, secret)
	if err != nil {
		return nil, err
	}
	url, err := factor.SecretURL(secret, name)
	if err != nil {
		return nil, err
	}
	return &model.TotpEnrolPayload{Secret: secret, URL: url}, nil
}

// PasswordSet sets the caller's password, given a code for the secret from TOTPEnrol.
func (s *Store) PasswordSet(ctx context.Context, in model.PasswordSetInput) (*model.Account, error) {
	secret, err := queryValue[string](ctx, s, asNested, `SELECT to_json(board_totp_pending())`)
	if err != nil {
		return nil, err
	}
	if utf8.RuneCountInString(in.Password) < minPasswordLength {
		return nil, fault.New(fault.Invalid, "a password needs at least %d characters", minPasswordLength)
	}
	step, ok := factor.CodeStep(secret, in.Code, time.Now())
	if !ok {
		return nil, fault.New(fault.Invalid, "the code is not the authenticator's present one; type it again, and check the device's clock")
	}
	hash, err := factor.HashPassword(ctx, in.Password)
	if err != nil {
		return nil, fault.From(err)
	}
	defer s.recheckCredentials(ctx)
	return queryOne[model.Account](ctx, s, asWriter, `SELECT board_password_set($1, $2, $3)`, hash, secret, step)
}
