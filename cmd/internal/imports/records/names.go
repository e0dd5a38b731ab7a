package records

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

const maxName = 64

// UnknownRuntime is that of members of whom a source does not say whether they are people.
const UnknownRuntime = "imported"

// NameFor turns free text into a name that the roster takes. Where that drops letters, a hash keeps two names apart.
func NameFor(text string) string {
	text = strings.ToLower(strings.TrimSpace(text))
	lossy := false
	name := strings.Join(strings.Fields(strings.Map(func(r rune) rune {
		switch {
		case 'a' <= r && r <= 'z', '0' <= r && r <= '9', r == '.', r == '_', r == '-':
			return r
		case unicode.Is(unicode.Mn, r):
			return -1
		}
		lossy = lossy || r > unicode.MaxASCII && !unicode.IsSpace(r)
		return ' '
	}, norm.NFD.String(text))), "-")
	name = strings.TrimLeft(name, "._-")
	if lossy || name == "" || len(name) > maxName {
		hash := ShortHash(text)[:6]
		name = strings.TrimPrefix(name[:min(len(name), maxName-len(hash)-1)]+"-"+hash, "-")
	}
	return name
}

// ShortHash is twelve hexadecimal digits.
func ShortHash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:6])
}

// IsCardID reports whether an id has the form of ours.
func IsCardID(id string) bool {
	digits, ok := strings.CutPrefix(id, "t_")
	return ok && len(digits) >= 6 && len(digits) <= 32 && strings.Trim(digits, "0123456789abcdef") == ""
}
