// Package notify is `board notify`: it follows a person's inbox, and the feed, and sends what is new to their addresses.
// docs/overnight.md is its manual.
package notify

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"agentboard/cmd/internal/cli/scalar"
	"agentboard/store/fault"
	"agentboard/store/recur"
)

// inboxKind stands for inbox items among the kinds of event.
const inboxKind = "inbox"

// Address is where to send, and what. In URL and Secret, ${NAME} stands for that variable.
type Address struct {
	URL    string   `json:"url"`
	Secret string   `json:"secret"`
	Events []string `json:"events"`
	// Digest is the time of day at which to send one, in Zone.
	Digest string `json:"digest"`
	Zone   string `json:"zone"`
}

// SetText lets a file give the URL alone.
func (a *Address) SetText(text string) { a.URL = text }

var variable = regexp.MustCompile(`\$\{(\w+)\}`)

// Variables names the environment variables that the address uses.
func (a Address) Variables() (names []string) {
	for _, found := range variable.FindAllStringSubmatch(a.URL+" "+a.Secret, -1) {
		names = append(names, found[1])
	}
	return names
}

// sender takes one message to its address.
type sender interface {
	send(context.Context, message) error
}

// Receiver is an address that has been checked.
type Receiver struct {
	// Name identifies the address without revealing any of it.
	Name string
	sender
	isProgram  bool
	wantsInbox bool
	events     []string
	digests    *recur.Times
	secrets    []string
}

// Open checks an address. Neither its refusals nor the receiver's errors hold any of the address.
func Open(a Address, getenv func(string) string) (*Receiver, error) {
	for _, name := range a.Variables() {
		if getenv(name) == "" {
			return nil, fault.New(fault.Invalid, "the variable %s is not set", name)
		}
	}
	expand := func(text string) string {
		return strings.TrimSpace(variable.ReplaceAllStringFunc(text, func(found string) string { return getenv(found[2 : len(found)-1]) }))
	}
	address, err := url.Parse(expand(a.URL))
	if err != nil || !isComplete(address) {
		return nil, fault.New(fault.Invalid, "it is not a URL such as ntfy://ntfy.sh/TOPIC; write any of @ : / ? # %% in a password percent-encoded")
	}
	r := &Receiver{
		Name:      fmt.Sprintf("%s-%.3x", address.Scheme, sha256.Sum256([]byte(address.String()))),
		isProgram: address.Scheme == "http" || address.Scheme == "https", secrets: wordsOf(address),
	}
	for _, kind := range a.Events {
		r.events = append(r.events, strings.ReplaceAll(strings.ToLower(strings.TrimSpace(kind)), "-", "_"))
	}
	r.wantsInbox = len(r.events) == 0 || r.wants(inboxKind)
	r.events = slices.DeleteFunc(r.events, func(kind string) bool { return kind == inboxKind })
	switch {
	case r.isProgram:
		r.sender, err = newWebhook(address, expand(a.Secret))
	case a.Secret != "" || len(r.events) > 0:
		err = errors.New("only an http or https address takes a secret or events")
	default:
		r.sender, err = newService(address)
	}
	if err != nil {
		return nil, fault.New(fault.Invalid, "%s", r.withoutSecrets(err))
	}
	if a.Digest != "" {
		r.digests, err = daily(a.Digest, a.Zone)
	}
	return r, err
}

func isComplete(address *url.URL) bool {
	hasTarget := address.Host != "" || address.Scheme == "logger"
	return address.Scheme != "" && address.Opaque == "" && hasTarget
}

// OpenAll opens each address. An error names the address by its position in the list, since its text may be secret.
func OpenAll(addresses []Address, getenv func(string) string) (receivers []*Receiver, err error) {
	for i, a := range addresses {
		r, err := Open(a, getenv)
		if err == nil && slices.ContainsFunc(receivers, func(other *Receiver) bool { return other.Name == r.Name }) {
			err = fault.New(fault.Invalid, "it comes twice")
		}
		if err != nil {
			return nil, fault.New(fault.Invalid, "address %d to notify: %s", i+1, fault.From(err).Message)
		}
		receivers = append(receivers, r)
	}
	return receivers, nil
}

func (r *Receiver) wants(kind string) bool {
	return slices.Contains(r.events, kind) || slices.Contains(r.events, "*")
}

func daily(clock, zone string) (*recur.Times, error) {
	at, ok := scalar.TimeOfDay(clock)
	if !ok {
		return nil, fault.New(fault.Invalid, "the digest's time %q is not a time of day, such as 07:30", scalar.Clip(clock))
	}
	times, err := recur.Parse(fmt.Sprintf("%d %d * * *", at.Minute(), at.Hour()), cmp.Or(zone, scalar.LocalZone()))
	return &times, err
}

// wordsOf lists the parts of an address that could be secret, the longest first.
func wordsOf(address *url.URL) []string {
	password, _ := address.User.Password()
	parts := []string{address.User.Username(), password, address.Host, address.Hostname(), address.Path, address.EscapedPath(), address.Fragment}
	for _, values := range address.Query() {
		parts = append(parts, values...)
	}
	var words []string
	for _, part := range parts {
		words = append(words, part, url.QueryEscape(part))
		words = append(words, strings.FieldsFunc(part, func(r rune) bool { return strings.ContainsRune("/:@,", r) })...)
	}
	words = slices.DeleteFunc(words, func(word string) bool {
		if word == password {
			return word == ""
		}
		return len(word) < 4 || word == address.Scheme
	})
	slices.SortFunc(words, func(a, b string) int { return len(b) - len(a) })
	return words
}

var anyURL = regexp.MustCompile(`"?\w+://[^\s"]*"?`)

func (r *Receiver) withoutSecrets(err error) string {
	text := anyURL.ReplaceAllString(err.Error(), "…")
	for _, word := range r.secrets {
		text = strings.ReplaceAll(text, word, "…")
	}
	return text
}

const sendTimeout = 15 * time.Second

func (r *Receiver) deliver(ctx context.Context, m message) error {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	err := r.send(ctx, m)
	if err == nil {
		return nil
	}
	failure := sendError(r.withoutSecrets(err))
	if _, refused := errors.AsType[refusedError](err); refused {
		return refusedError{failure}
	}
	return failure
}

// refusedError is the failure of a receiver that is up, and will not take this message.
type refusedError struct{ error }

func (e refusedError) Unwrap() error { return e.error }

// sendError is the receiver's failure, and not the board's.
type sendError string

func (e sendError) Error() string { return string(e) }
