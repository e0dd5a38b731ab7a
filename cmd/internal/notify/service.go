package notify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/nicholas-fedor/shoutrrr/pkg/router"
	"github.com/nicholas-fedor/shoutrrr/pkg/types"
)

// service sends words to a person, through shoutrrr.
type service struct {
	address *url.URL
	routes  *router.ServiceRouter
	// partsSent counts, for each text that failed midway, the parts that arrived.
	partsSent map[string]int
}

func newService(address *url.URL) (*service, error) {
	name, _, _ := strings.Cut(address.Scheme, "+")
	if name == "discord" {
		// Left to split a message at its lines, shoutrrr loses the first of more than ten.
		options := address.Query()
		maps.DeleteFunc(options, func(key string, _ []string) bool { return strings.EqualFold(key, "splitLines") })
		options.Set("splitLines", "no")
		address = new(*address)
		address.RawQuery = options.Encode()
	}
	routes := &router.ServiceRouter{}
	one, err := routes.NewService(name)
	if err != nil {
		return nil, fmt.Errorf("no service is called %s; there are http, https, %s", name, strings.Join(slices.Sorted(slices.Values(routes.ListServices())), ", "))
	}
	if routes, err = router.New(nil, address.String()); err != nil {
		// shoutrrr's router does not return the cause.
		if cause := one.Initialize(address, nil); cause != nil {
			err = cause
		}
		return nil, fmt.Errorf("%s does not take it: %w", name, err)
	}
	return &service{address, routes, map[string]int{}}, nil
}

func (s *service) send(_ context.Context, m message) error {
	text, params := escapeMentions(m.Text), types.Params{}
	switch s.address.Scheme {
	case "ntfy":
		params["click"] = m.URL
	case "smtp":
		if options := strings.ToLower(s.address.RawQuery); !strings.Contains(options, "subject=") && !strings.Contains(options, "title=") {
			params["subject"] = m.subject
		}
	case "slack":
		text = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(text)
	}
	text += "\n" + m.URL
	for _, part := range split(text, cmp.Or(longest[s.address.Scheme], usualLongest))[s.partsSent[text]:] {
		if err := errors.Join(s.routes.Send(part, &params)...); err != nil {
			return err
		}
		s.partsSent[text]++
	}
	delete(s.partsSent, text)
	return nil
}

// usualLongest is the most bytes in one message. Telegram, ntfy and others take 4,096.
const usualLongest = 4000

var longest = map[string]int{"smtp": math.MaxInt, "discord": 1900, "pushover": 1000, "pagerduty": 1000}

// split cuts a text into parts of at most so many bytes: at the end of a line, or else between two characters.
func split(text string, most int) (parts []string) {
	for len(text) > most {
		end := strings.LastIndexByte(text[:most+1], '\n')
		if end <= 0 {
			for end = most; !utf8.RuneStart(text[end]); {
				end--
			}
		}
		parts, text = append(parts, text[:end]), strings.TrimLeft(text[end:], "\n")
	}
	return append(parts, text)
}
