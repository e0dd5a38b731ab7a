package environment

import (
	"bytes"
	"encoding/json"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"agentboard/cmd/internal/plaintext"
)

const (
	maskMark = "[secret]"
	// shortestSecret spares values such as "true" and "main", whose masking would garble a log.
	shortestSecret = 8
	shortestNamed  = 4
)

var (
	secretWord = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(^|_)(API_?KEY|KEY|TOKEN|SECRET|PASS|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|PGPASSWORD|AUTHTOKEN)\d*(_|$)|_PWD(_|$)`)
	})
	// aboutSecret is for a name that only speaks of a secret, such as TOKEN_FILE.
	aboutSecret = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`_(PATH|FILE|DIR|ID|NAME|URL|URI|ENDPOINT|HOST|TTL|TYPE|LENGTH|PREFIX|HEADER|EXPIRY|MS|SECONDS|ALGORITHM|HELPER|STORE)$`)
	})
	wordStart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`([a-z0-9])([A-Z])|[-.]`) })
	openName  = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(^|_)(PATH|HOME|DIR|NAME|EMAIL|MODEL|REGION|BASE_URL|ENV|ENVIRONMENT|MODE|LEVEL)$|^LC_`)
	})
	oneWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([A-Z]?[a-z]{1,14}|[A-Z]{1,14})$`) })
)

// isSecretName takes names such as DB_PASSWORD_PROD, jwtSecret and api-key alike.
func isSecretName(name string) bool {
	name = strings.ToUpper(wordStart().ReplaceAllString(name, "${1}_${2}"))
	return secretWord().MatchString(name) && !aboutSecret().MatchString(name)
}

// Marked returns the variables whose names mark them as secret, and the password of each that is an address. It leaves out
// a value that cannot be told from ordinary text, and one that only names a file.
func Marked(env map[string]string) map[string]string {
	marked := map[string]string{}
	for name, value := range env {
		if isSecretName(name) && len(value) >= shortestSecret && !namesFile(value) {
			marked[name] = value
		} else if address, err := url.Parse(value); err == nil {
			if password, _ := address.User.Password(); len(password) >= shortestSecret && !oneWord().MatchString(password) {
				marked[name] = password
			}
		}
	}
	return marked
}

func namesFile(value string) bool {
	_, err := os.Stat(value)
	return filepath.IsAbs(value) && err == nil
}

// Secrets are the texts that must not leave the lane, longest first.
type Secrets [][]byte

// WithAll adds the value of each variable.
func (s Secrets) WithAll(env map[string]string) Secrets {
	for _, value := range env {
		s = s.With(value)
	}
	return s
}

// WithFile adds the variables of an agent's env file. Each is taken for a secret unless its name says otherwise, or
// its name says nothing and its value is one word.
func (s Secrets) WithFile(env map[string]string) Secrets {
	for name, value := range env {
		named := isSecretName(name) && len(value) >= shortestNamed
		if named || len(value) >= shortestSecret && !matches(name, plain) && !openName().MatchString(name) && !oneWord().MatchString(value) {
			s = s.With(value)
		}
	}
	return s
}

// With adds a value: as it is, as JSON would write it, and line by line.
func (s Secrets) With(value string) Secrets {
	quoted, _ := json.Marshal(value) // A string always encodes.
	// Go escapes <, > and &, and most other programs do not.
	var bare bytes.Buffer
	encoder := json.NewEncoder(&bare)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	s = append(slices.Clip(s), []byte(value), quoted[1:len(quoted)-1], bare.Bytes()[1:bare.Len()-len("\"\n")])
	for line := range strings.Lines(value) {
		if line = strings.TrimSpace(line); len(line) >= shortestSecret {
			s = append(s, []byte(line))
		}
	}
	slices.SortFunc(s, func(a, b []byte) int {
		if len(a) != len(b) {
			return len(b) - len(a)
		}
		return bytes.Compare(a, b)
	})
	return slices.CompactFunc(s, bytes.Equal)
}

func (s Secrets) mask(text []byte) []byte {
	for _, secret := range s {
		if bytes.Contains(text, secret) {
			text = bytes.ReplaceAll(text, secret, []byte(maskMark))
		}
	}
	return text
}

// MaskText puts a mark in the place of each secret.
func (s Secrets) MaskText(text string) string { return string(s.mask([]byte(text))) }

// settled is how much of a stream's text can be masked now: it ends in no secret, whole or begun.
func (s Secrets) settled(text []byte) int {
	end := len(text)
	for moved := true; moved; {
		moved = false
		for _, secret := range s {
			for start := max(0, end-len(secret)+1); start < end; start++ {
				if rest := text[start:]; bytes.HasPrefix(secret, rest) || bytes.HasPrefix(rest, secret) {
					end, moved = start, true
				}
			}
		}
	}
	return end
}

// Copy hands on a stream, masked, in pieces that split neither a character nor a secret.
func (s Secrets) Copy(stream io.Reader, take func(text []byte, last bool)) {
	size := 64 << 10
	for _, secret := range s {
		size += len(secret) // Room for what is held back.
	}
	buffer, held := make([]byte, size), 0
	for {
		n, err := stream.Read(buffer[held:])
		n += held
		whole := n
		if err == nil {
			whole = s.settled(plaintext.WholeRunes(buffer[:n])) // In this order, since a secret may end in half a character.
		}
		if whole == 0 && n == len(buffer) { // Nothing but secrets that overlap.
			whole = n
		}
		take(s.mask(buffer[:whole]), err != nil)
		if err != nil {
			return
		}
		held = copy(buffer, buffer[whole:n])
	}
}
