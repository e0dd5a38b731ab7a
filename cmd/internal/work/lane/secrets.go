package lane

import (
	"bytes"
	"encoding/json"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	maskMark = "[secret]"
	// shortestSecret spares values such as "true" and "main", whose masking would garble a log.
	shortestSecret = 8
	shortestNamed  = 4
)

var (
	secretName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(^|_)(API_?KEY|KEY|TOKEN|SECRET|PASS|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?)$`)
	})
	openName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(^|_)(PATH|HOME|DIR|NAME|EMAIL|MODEL|REGION|BASE_URL)$|^LC_`)
	})
)

// isSecret takes a variable from an agent's file for a secret unless its name says otherwise, and an inherited one
// only if its name says so.
func isSecret(name, value string, fromFile bool) bool {
	if secretName().MatchString(name) {
		return len(value) >= shortestSecret || fromFile && len(value) >= shortestNamed
	}
	return fromFile && len(value) >= shortestSecret && !slices.Contains(plainVariables, name) && !openName().MatchString(name)
}

// secrets are the texts that must not leave the lane, longest first.
type secrets [][]byte

// with adds a value: as it is, as JSON would write it, and line by line.
func (s secrets) with(value string) secrets {
	quoted, _ := json.Marshal(value) // A string always encodes.
	// Go escapes <, > and &, and most other programs do not.
	var bare bytes.Buffer
	encoder := json.NewEncoder(&bare)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	s = append(s, []byte(value), quoted[1:len(quoted)-1], bare.Bytes()[1:bare.Len()-len("\"\n")])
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

func (s secrets) mask(text []byte) []byte {
	for _, secret := range s {
		if bytes.Contains(text, secret) {
			text = bytes.ReplaceAll(text, secret, []byte(maskMark))
		}
	}
	return text
}

func (s secrets) maskText(text string) string { return string(s.mask([]byte(text))) }

// settled is how much of a stream's text can be masked now: it ends in no secret, whole or begun.
func (s secrets) settled(text []byte) int {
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

// copy hands on a stream, masked, in pieces that split neither a character nor a secret.
func (s secrets) copy(stream io.Reader, take func(text []byte, last bool)) {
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
			whole = s.settled(wholeRunes(buffer[:n])) // In this order, since a secret may end in half a character.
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
