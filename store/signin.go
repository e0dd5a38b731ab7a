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
	"agentboard/store/pgtext"
)

// Only this process sees a password, so its length is the one rule that is not in SQL.
const minPasswordLength = 10

// Visitor is a browser that asks to sign in.
type Visitor struct {
	Address   netip.Addr
	UserAgent string
	// Key, if it gives one, must come with the session's cookie from then on.
	Key string
}

// network is what failed tries are counted by. One IPv6 client has a whole /64 to choose from.
func (v Visitor) network() string {
	if network, err := v.Address.Prefix(64); err == nil {
		return network.String()
	}
	return v.Address.String()
}

func (v Visitor) userAgent() string { return pgtext.Clean(v.UserAgent) }

// Session is a browser's new credential.
type Session struct {
	Secret    string    `json:"secret"`
	ExpiresAt time.Time `json:"expires_at"`
}

// SignIn starts a session from a password and a TOTP code. Its refusal does not say which was wrong.
func (s *Store) SignIn(ctx context.Context, in model.SignInInput, from Visitor) (*Session, error) {
	arrived := time.Now() // The code is checked against this time, since hashing the password may have to wait.
	name := pgtext.Clean(in.Name)
	stored, passwordMatches, err := s.tryPassword(ctx, name, in.Password, from.network())
	if err != nil {
		return nil, err
	}
	step, codeMatches := factor.CodeStep(stored.TOTPSecret, in.Code, arrived)
	if !passwordMatches || !codeMatches {
		return nil, fault.New(fault.Unauthenticated, "the name, the password or the code is wrong")
	}
	var stronger string
	if factor.IsOutdated(stored.PasswordHash) {
		if stronger, err = factor.HashPassword(ctx, in.Password); err != nil {
			return nil, fault.From(err)
		}
	}
	return s.startSession(ctx, from, `SELECT to_json(board_private.sign_in_finish($1, $2, $3, $4, $5, $6, $7))`,
		name, from.network(), stored.PasswordHash, step, from.userAgent(), pgtext.Clean(from.Key), stronger)
}

type factors struct {
	PasswordHash string `json:"password_hash"`
	TOTPSecret   string `json:"totp_secret"`
}

// tryPassword counts against the name's and the address's tries.
func (s *Store) tryPassword(ctx context.Context, name, password, address string) (stored *factors, matches bool, err error) {
	if stored, err = queryOne[factors](ctx, s, asServer, `SELECT to_json(board_private.sign_in_begin($1, $2))`, name, address); err != nil {
		return nil, false, err
	}
	if matches, err = factor.PasswordMatches(ctx, password, stored.PasswordHash); err != nil {
		return nil, false, fault.From(err)
	}
	return stored, matches, nil
}

// confirmPassword checks the caller's present password, which lets this session set a new one.
func (s *Store) confirmPassword(ctx context.Context, password string) error {
	caller, err := s.Authenticate(ctx)
	if err != nil {
		return err
	}
	if _, matches, err := s.tryPassword(ctx, caller.Name, password, "of "+caller.Name); err != nil {
		return err
	} else if !matches {
		return fault.About("presentPassword", "is wrong")
	}
	_, err = queryValue[bool](ctx, s, asServer, `SELECT to_json(board_private.vouch_for_session($1))`, credentialOf(ctx).Token)
	return err
}

// SignInWithLink starts a session from the secret of a one-use link.
func (s *Store) SignInWithLink(ctx context.Context, in model.SignInWithLinkInput, from Visitor) (*Session, error) {
	return s.startSession(ctx, from, `SELECT to_json(board_private.sign_in_with_link($1, $2, $3))`,
		pgtext.Clean(strings.TrimSpace(in.Secret)), from.userAgent(), pgtext.Clean(from.Key))
}

// startSession also makes the new session the credential of ctx, since the rest of the request reads as the person
// who has just signed in.
func (s *Store) startSession(ctx context.Context, from Visitor, sql string, args ...any) (*Session, error) {
	session, err := queryOne[Session](ctx, s, asServer, sql, args...)
	if err == nil {
		replaceCredential(ctx, Credential{Token: session.Secret + pgtext.Clean(from.Key)})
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
	if in.PresentPassword != nil && !s.config.Direct {
		if err := s.confirmPassword(ctx, *in.PresentPassword); err != nil {
			return nil, err
		}
	}
	defer s.recheckCredentials(ctx)
	return queryOne[model.Account](ctx, s, asWriter, `SELECT board_password_set($1, $2, $3)`, hash, secret, step)
}
