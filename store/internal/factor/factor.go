// Package factor checks the two factors of a sign-in: a password against its
// Argon2id hash, and a TOTP code against its secret.
package factor

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base32"
	"encoding/base64"
	"fmt"
	"strings"
	"time"

	"github.com/pquerna/otp/hotp"
	"github.com/pquerna/otp/totp"
	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"
)

const saltBytes, keyBytes = 16, 32

type cost struct {
	memoryKiB, passes uint32
}

func (c cost) prefix() string {
	return fmt.Sprintf("$argon2id$v=%d$m=%d,t=%d,p=1$", argon2.Version, c.memoryKiB, c.passes)
}

// present is RFC 9106's choice for little memory, on one lane. A stored hash names its cost, but only those that we have used
// are ever run, so none can exhaust the server.
var (
	present = cost{64 << 10, 3}
	earlier = cost{19 << 10, 2}
)

// IsOutdated reports whether a hash should be made again.
func IsOutdated(hash string) bool { return strings.HasPrefix(hash, earlier.prefix()) }

// hashing admits one hash at a time, which bounds what a flood of sign-ins can
// take of the server's memory.
var hashing = make(chan struct{}, 1)

// HashPassword returns a hash with a fresh salt, in the PHC string format.
func HashPassword(ctx context.Context, password string) (string, error) {
	return hashWith(ctx, present, password, random(saltBytes))
}

// PasswordMatches takes as long for an empty or malformed hash, which matches
// nothing, so that its time does not tell who has an account.
func PasswordMatches(ctx context.Context, password, hash string) (bool, error) {
	used := present
	if IsOutdated(hash) {
		used = earlier
	}
	encodedSalt, _, _ := strings.Cut(strings.TrimPrefix(hash, used.prefix()), "$")
	salt, _ := base64.RawStdEncoding.DecodeString(encodedSalt) // a bad one fails the comparison
	again, err := hashWith(ctx, used, password, salt)
	if used != present && err == nil {
		_, err = hashWith(ctx, cost{present.memoryKiB, present.passes - 1}, password, salt) // So that it is no quicker.
	}
	return err == nil && equal(again, hash), err
}

func hashWith(ctx context.Context, c cost, password string, salt []byte) (string, error) {
	select {
	case hashing <- struct{}{}:
		defer func() { <-hashing }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	// Keyboards differ in how they spell an accented letter.
	key := argon2.IDKey(norm.NFKC.Bytes([]byte(password)), salt, c.passes, c.memoryKiB, 1, keyBytes)
	return c.prefix() + base64.RawStdEncoding.EncodeToString(salt) + "$" + base64.RawStdEncoding.EncodeToString(key), nil
}

const (
	secretBytes = 20
	stepSeconds = 30
)

// NewSecret returns a TOTP secret in base 32.
func NewSecret() string { return base32.StdEncoding.EncodeToString(random(secretBytes)) }

// SecretURL returns the otpauth: URL that an authenticator app reads.
func SecretURL(secret, account string) (string, error) {
	raw, err := base32.StdEncoding.DecodeString(secret)
	if err != nil {
		return "", err
	}
	key, err := totp.Generate(totp.GenerateOpts{Issuer: "Board", AccountName: account, Secret: raw, Period: stepSeconds})
	if err != nil {
		return "", err
	}
	return key.URL(), nil
}

// CodeStep returns the time step that a code belongs to: the present one or,
// for a clock that is a little out, one beside it. Spaces in the code are ignored.
func CodeStep(secret, code string, now time.Time) (step int64, ok bool) {
	code = strings.Join(strings.Fields(code), "")
	current := now.Unix() / stepSeconds
	for step := current + 1; step >= current-1; step-- {
		if hotp.Validate(code, uint64(step), secret) { //nolint:gosec // the time is after 1970
			return step, true
		}
	}
	return 0, false
}

func random(size int) []byte {
	bytes := make([]byte, size)
	_, _ = rand.Read(bytes) // documented never to fail
	return bytes
}

func equal(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }
