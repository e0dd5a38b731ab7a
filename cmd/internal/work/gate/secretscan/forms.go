package secretscan

import (
	"bytes"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/BurntSushi/toml"
	"github.com/zricethezav/gitleaks/v8/config"
)

// form is one of gitleaks's rules. Its detector is not linked: that brings readers of archives and reports to every
// start of the program, and obeys comments and paths that a worker chooses.
type form struct {
	ID, Regex, Path string
	// Keywords are in lower case. A text that has none of them is not searched.
	Keywords []string
	// Entropy is the least that a real token has, which spares a placeholder such as ghp_xxxx.
	Entropy float64
	// Allowlists hold the makers' own examples.
	Allowlists []struct{ Regexes []string }

	pattern  func() *regexp.Regexp
	examples []*regexp.Regexp
}

const (
	privateKey = "private-key"
	// byName begins the rules that take any random text after a telling name.
	byName = `[\w.-]{0,50}?`
	// Many rules end a token only at a quote, a space or a semicolon, and so miss one in a URL, a list or a binary file.
	narrowEnd, wideEnd = `(?:[\x60'"\s;]|\\[nr]|$)`, `(?:[^\w-]|$)`
)

// claudeLogin is a subscription's token, which a worker can read and gitleaks does not know.
var claudeLogin = form{ID: "anthropic-oauth-token", Regex: `sk-ant-o[ar]t\d\d-[\w-]{80,}`, Keywords: []string{"sk-ant-o"}, Entropy: 3}

// forms are the rules that know a secret by its own shape.
var forms = sync.OnceValue(func() []form {
	var all struct{ Rules []form }
	if _, err := toml.Decode(config.DefaultConfig, &all); err != nil {
		panic(err) // The text is compiled in.
	}
	kept := slices.DeleteFunc(append(all.Rules, claudeLogin), func(f form) bool {
		return f.Path != "" || strings.Contains(f.Regex, byName) || strings.HasPrefix(f.ID, "curl-") || f.ID == "jwt-base64"
	})
	// Some rules also take what ordinary files are full of: a commit's id, a call such as s.method, and base64.
	ordinary := regexp.MustCompile(`^([[:xdigit:]]{40}|s\.\w+|EAAA.*)$`)
	for i, f := range kept {
		kept[i].pattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(strings.ReplaceAll(f.Regex, narrowEnd, wideEnd)) })
		kept[i].examples = []*regexp.Regexp{ordinary}
		for _, list := range f.Allowlists {
			for _, example := range list.Regexes {
				kept[i].examples = append(kept[i].examples, regexp.MustCompile(example))
			}
		}
	}
	return kept
})

// keyBody tells a private key from code that only names its first and last lines.
var keyBody = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[A-Za-z0-9+/]{40}`) })

// find gives the start and the end of each secret of this form. lower is the text in lower case.
func (f form) find(text, lower []byte) (spans [][2]int) {
	if !slices.ContainsFunc(f.Keywords, func(word string) bool { return bytes.Contains(lower, []byte(word)) }) {
		return nil
	}
	for _, match := range f.pattern().FindAllSubmatchIndex(text, -1) {
		span := [2]int{match[0], match[1]}
		// A first group is the token without its surroundings, unless it is only a small part of it.
		if len(match) > 2 && 2*(match[3]-match[2]) > match[1]-match[0] {
			span = [2]int{match[2], match[3]}
		}
		secret := text[span[0]:span[1]]
		isExample := slices.ContainsFunc(f.examples, func(example *regexp.Regexp) bool { return example.Match(secret) })
		if !isExample && entropy(secret) > f.Entropy && (f.ID != privateKey || keyBody().Match(secret)) {
			spans = append(spans, span)
		}
	}
	return spans
}

// entropy is Shannon's, in bits for each byte.
func entropy(text []byte) (bits float64) {
	var counts [256]float64
	for _, b := range text {
		counts[b]++
	}
	for _, count := range counts {
		if share := count / float64(len(text)); share > 0 {
			bits -= share * math.Log2(share)
		}
	}
	return bits
}
