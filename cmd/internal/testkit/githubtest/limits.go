package githubtest

import (
	"fmt"
	"math"
	"net/http"
	"strings"
	"time"

	"github.com/vektah/gqlparser/v2/ast"
)

const mostNodes = 500_000

// Limits are a host's rate limits, and what has been used of them.
type Limits struct {
	// Hourly is the primary limit of each API. GitHub's is 5,000. At first there is none, as on Enterprise.
	Hourly int
	// Points counts what GraphQL calls have cost, and Requests counts the calls of the REST API.
	Points, Requests int
	// Throttled refuses every call for a secondary limit, and names RetryAfter if that is set.
	Throttled  bool
	RetryAfter time.Duration
	// Refused counts the calls that met either kind of limit.
	Refused int
}

func (l *Limits) throttle(w http.ResponseWriter) bool {
	if l.Throttled {
		if l.Refused++; l.RetryAfter > 0 {
			w.Header().Set("Retry-After", fmt.Sprint(l.RetryAfter.Seconds()))
		}
		refuse(w, http.StatusForbidden, "You have exceeded a secondary rate limit. Please wait a few minutes before you try again.")
	}
	return l.Throttled
}

// charge adds a call's cost to what is used, and reports whether the primary limit allows it.
func (l *Limits) charge(w http.ResponseWriter, resource string, used *int, cost int) bool {
	allowed := l.Hourly == 0 || *used < l.Hourly
	if allowed {
		*used += cost
	} else {
		l.Refused++
	}
	if l.Hourly > 0 {
		for name, value := range (object{"Resource": resource, "Limit": l.Hourly, "Remaining": max(0, l.Hourly-*used), "Reset": time.Now().Add(time.Hour).Unix()}) {
			w.Header().Set("X-Ratelimit-"+name, fmt.Sprint(value))
		}
	}
	return allowed
}

// size is what a query may fetch if every page is full.
type size struct{ requests, nodes int }

func (s size) points() int { return max(1, int(math.Round(float64(s.requests)/100))) }

// add counts the connections of a selection that is made of each of some objects.
func (s *size) add(selections ast.SelectionSet, variables object, objects int) error {
	for _, field := range fieldsOf(selections, "") {
		inner := objects
		if isConnection(field) {
			args := Args(field.ArgumentMap(variables))
			page := args.Int("first") + args.Int("last")
			if page < 1 || page > 100 {
				return fmt.Errorf("the connection %s needs a `first` or `last` from 1 to 100", field.Name)
			}
			inner *= page
			s.requests, s.nodes = s.requests+objects, s.nodes+inner
		}
		if err := s.add(field.SelectionSet, variables, inner); err != nil {
			return err
		}
	}
	if s.nodes > mostNodes {
		return fmt.Errorf("this query asks for up to %d nodes, and the limit is %d", s.nodes, mostNodes)
	}
	return nil
}

func isConnection(field *ast.Field) bool {
	return strings.HasSuffix(field.Definition.Type.Name(), "Connection")
}
