package store

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"agentboard/store/fault"
	"agentboard/store/pgtext"
)

// Credential is what the database identifies a caller by, on every statement.
type Credential struct {
	// Token is a bearer token, a run token or a browser session's secret.
	Token string
	// Agent is a roster name. It counts only for a login in the role sb_org, and only with no Token.
	Agent string
	// member is the id of the member whose share its statements use. It is 0 until Admit has looked it up.
	member int64
}

func (c Credential) key() string { return c.Token + " " + c.Agent }

type credentialKey struct{}

// WithCredential makes the store's calls under ctx act as the holder of a credential.
func WithCredential(ctx context.Context, credential Credential) context.Context {
	credential.Token = pgtext.Clean(credential.Token) // A token with a NUL is then refused like any wrong one.
	return context.WithValue(ctx, credentialKey{}, &credential)
}

func credentialOf(ctx context.Context) Credential {
	if credential, ok := ctx.Value(credentialKey{}).(*Credential); ok {
		return *credential
	}
	return Credential{}
}

// replaceCredential changes the credential of ctx in place. That is safe only in a mutation, whose fields run one at a time.
func replaceCredential(ctx context.Context, with Credential) {
	if credential, ok := ctx.Value(credentialKey{}).(*Credential); ok {
		*credential = with
	}
}

type callerReadKey struct{}

// NoticeCallerReads returns a flag that is set whenever the store, under the returned context, gives an answer that
// may depend on who asks. What was worked out while it stayed clear can be shown to another caller.
func NoticeCallerReads(ctx context.Context) (context.Context, *atomic.Bool) {
	noticed := new(atomic.Bool)
	return context.WithValue(ctx, callerReadKey{}, noticed), noticed
}

func noteCallerRead(ctx context.Context) {
	if noticed, ok := ctx.Value(callerReadKey{}).(*atomic.Bool); ok {
		noticed.Store(true)
	}
}

// Caller is who a credential stands for.
type Caller struct {
	MemberID int64  `json:"member_id"` // unlike the name, it survives a renaming
	Name     string `json:"name"`
	Role     string `json:"role"`
	RunID    int64  `json:"run_id"` // 0 unless the credential is a run token
}

// Authenticate checks the credential of ctx, and notes that its member was seen.
func (s *Store) Authenticate(ctx context.Context) (Caller, error) {
	asked := time.Now()
	credential := credentialOf(ctx)
	caller, fresh := s.callers.get(credential)
	if fresh {
		return caller, nil
	}
	credential.member = cmp.Or(credential.member, caller.MemberID)
	caller, err := queryValue[Caller](WithCredential(ctx, credential), s, asNested, `SELECT to_json(who) FROM board_authenticate() who`)
	if err == nil {
		s.callers.put(credential, caller, asked)
	} else if fault.Is(err, fault.Unauthenticated) {
		s.callers.drop(credential)
	}
	return caller, err
}

// Admit returns a context that acts as the holder of a secret, within that member's share of the server.
func (s *Store) Admit(ctx context.Context, secret string) (context.Context, Caller, error) {
	caller, err := s.Authenticate(AsReport(WithCredential(ctx, Credential{Token: secret})))
	return WithCredential(ctx, Credential{Token: secret, member: caller.MemberID}), caller, err
}

// guards are the open streams, each with its secret.
type guards struct {
	mu   sync.Mutex
	open map[*context.CancelCauseFunc]string
}

// Guard returns a context that ends, with an UNAUTHENTICATED cause, within seconds of its credential ending.
func (s *Store) Guard(ctx context.Context) (context.Context, context.CancelFunc, error) {
	if _, err := s.Authenticate(ctx); err != nil {
		return nil, nil, err
	}
	guarded, end := context.WithCancelCause(ctx)
	g := &s.guards
	g.mu.Lock()
	defer g.mu.Unlock()
	if secret := credentialOf(ctx).Token; secret != "" {
		if g.open == nil {
			g.open = map[*context.CancelCauseFunc]string{}
		}
		g.open[&end] = secret
	}
	return guarded, func() {
		end(nil)
		g.mu.Lock()
		defer g.mu.Unlock()
		delete(g.open, &end)
	}, nil
}

// recheckCredentials is called after a write that may have revoked a credential, so that this replica refuses it at once.
func (s *Store) recheckCredentials(ctx context.Context) {
	s.callers.invalidate()
	_ = s.checkGuards(ctx) // If this fails, the periodic check tries again and logs it.
}

// checkGuards ends the streams whose secrets no longer work, with one statement for all.
func (s *Store) checkGuards(ctx context.Context) error {
	s.guards.mu.Lock()
	open := maps.Clone(s.guards.open)
	s.guards.mu.Unlock()
	if len(open) == 0 {
		return nil
	}
	secrets := slices.Compact(slices.Sorted(maps.Values(open)))
	ended, err := query[string](ctx, s, asServer, `SELECT to_json(board_private.ended_secrets($1))`, secrets)
	for _, secret := range ended {
		s.callers.invalidate()
		for end, held := range open {
			if held == *secret {
				(*end)(fault.New(fault.Unauthenticated, "the credential has expired or was revoked"))
			}
		}
	}
	return err
}
