package notify

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/nicholas-fedor/shoutrrr/pkg/router"
	"github.com/nicholas-fedor/shoutrrr/pkg/types"
)

// service sends words to a person, through shoutrrr.
type service struct {
	address *url.URL
	routes  *router.ServiceRouter
}

func newService(address *url.URL) (*service, error) {
	name, _, _ := strings.Cut(address.Scheme, "+")
	routes := &router.ServiceRouter{}
	one, err := routes.NewService(name)
	if err != nil {
		return nil, fmt.Errorf("no service is called %s; there are http, https, %s", name, strings.Join(slices.Sorted(slices.Values(routes.ListServices())), ", "))
	}
	if routes, err = router.New(nil, address.String()); err != nil {
		// The router keeps the cause to itself.
		if cause := one.Initialize(address, nil); cause != nil {
			err = cause
		}
		return nil, fmt.Errorf("%s does not take it: %w", name, err)
	}
	return &service{address, routes}, nil
}

func (s *service) send(_ context.Context, m message) error {
	text, params := inert(m.Text), types.Params{}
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
	return errors.Join(s.routes.Send(text+"\n"+m.URL, &params)...)
}
