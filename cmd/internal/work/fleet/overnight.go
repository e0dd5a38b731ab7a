package fleet

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/cli/scalar"
	"agentboard/cmd/internal/client"
	"agentboard/store/fault"
	"agentboard/store/recur"
)

// Cap is an agent's cap, or an entry under caps.
type Cap struct {
	USD     float64        `json:"usd"`
	Per     *client.Period `json:"per"`
	Zone    string         `json:"zone"`
	Agent   *string        `json:"agent"`
	Project *string        `json:"project"`
	Board   *string        `json:"board"`
}

// Check finds what is wrong with a cap's keys.
func (c *Cap) Check() error {
	if c.USD < 0.01 {
		return errors.New("a cap needs a sum of at least 0.01, as in {usd: 20, per: day}")
	}
	_, err := recur.Zone(c.Zone)
	return err
}

func (c Cap) on() client.CapDeleteInput {
	return client.CapDeleteInput{Agent: c.Agent, Project: c.Project, Board: c.Board, Per: new(valueOr(c.Per, client.PeriodDay))}
}

// among is the index of the board's cap on the same things, or -1.
func (c Cap) among(caps []client.Cap) int {
	return slices.IndexFunc(caps, func(k client.Cap) bool { return client.CapIsOn(k, c.on()) })
}

// Repeat is an entry under repeat.
type Repeat struct {
	Title    string                `json:"title"`
	Cron     string                `json:"cron"`
	Zone     string                `json:"zone"`
	To       *string               `json:"to"`
	Body     *string               `json:"body"`
	Board    *string               `json:"board"`
	Project  *string               `json:"project"`
	Repo     *string               `json:"repo"`
	Model    *string               `json:"model"`
	Priority *int                  `json:"priority"`
	Labels   []string              `json:"labels"`
	Contract *client.ContractInput `json:"contract"`
}

// Check finds what is wrong with a recurring card's keys.
func (r *Repeat) Check() error {
	r.Title = strings.TrimSpace(r.Title)
	if r.Title == "" || r.Cron == "" {
		return errors.New(`a recurring card needs a title, and a cron such as "0 7 * * 1-5"`)
	}
	_, err := recur.Parse(r.Cron, r.Zone)
	return err
}

func (r Repeat) isNamed(title, board string) bool {
	return title == r.Title && strings.EqualFold(board, valueOr(r.Board, "main"))
}

// orders are a file's caps and recurring cards.
type orders struct {
	Caps   []Cap    `json:"caps"`
	Repeat []Repeat `json:"repeat"`
	// Schedules has the id of each entry of Repeat, once that is on the board.
	Schedules []string `json:"schedules"`
	// Founded is when the board that got them was created. It tells that board from a new one at the same address.
	Founded time.Time `json:"founded"`
}

// orders calls each agent by its member's name, where that is known.
func (f File) orders(members map[string]string) orders {
	o := orders{Caps: slices.Clone(f.Caps), Repeat: slices.Clone(f.Repeat)}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		for _, c := range f.Agents[name].Caps {
			c.Agent = new(members[name])
			o.Caps = append(o.Caps, c)
		}
	}
	for i, r := range o.Repeat {
		o.Repeat[i].Repo = cmp.Or(r.Repo, f.ownRepo())
		if member := members[strings.ToLower(client.Value(r.To))]; member != "" {
			o.Repeat[i].To = &member
		}
	}
	return o
}

// ownRepo is the repo of a recurring card that names none: the file's only one, or the one in the file's own folder.
func (f File) ownRepo() *string {
	for _, name := range slices.Sorted(maps.Keys(f.Repos)) {
		if len(f.Repos) == 1 || f.resolve(cmp.Or(f.Repos[name].Path, ".")) == f.resolve(".") {
			return &name
		}
	}
	return nil
}

func same[T any](a, b T) bool {
	first, _ := json.Marshal(a)  //nolint:errchkjson // Both are plain data that a file gave.
	second, _ := json.Marshal(b) //nolint:errchkjson // Likewise.
	return string(first) == string(second)
}

func has[T any](list []T, item T) bool {
	return slices.ContainsFunc(list, func(other T) bool { return same(item, other) })
}

// applyCapsAndRepeats sends the board the caps and recurring cards that were added to the file, changed or removed since
// the last time. A cap that cannot be set is an error, since the agents would spend without it.
func (r roster) applyCapsAndRepeats(ctx context.Context, reader *client.Client) error {
	members := map[string]string{}
	for _, name := range r.File.names() {
		if known := r.state.Agents[name]; known != nil && known.Member != "" {
			members[name] = known.Member
		}
	}
	now, then := r.File.orders(members), r.state.Orders[r.File.Path]
	if len(now.Caps)+len(now.Repeat)+len(then.Caps)+len(then.Repeat) == 0 {
		return nil
	}
	founded, err := boardCreatedAt(ctx, reader)
	if err != nil {
		return err
	}
	now.Founded = founded
	if !then.Founded.IsZero() && !then.Founded.Equal(founded) {
		then = orders{} // It is a new board, which has none of them.
	}
	if now.Caps, err = r.setCaps(ctx, reader, now.Caps, then.Caps); err != nil || r.me.Runtime != "human" {
		return err
	}
	if now.Schedules, err = r.setRepeats(ctx, now.Repeat, then); err != nil {
		return err
	}
	r.state.Orders[r.File.Path] = now
	return r.state.save()
}

// boardCreatedAt is when the board's first member was made.
func boardCreatedAt(ctx context.Context, board *client.Client) (first time.Time, err error) {
	answer, err := client.MemberAges(ctx, board)
	for _, m := range answer.Members {
		if first.IsZero() || m.CreatedAt.Before(first) {
			first = m.CreatedAt
		}
	}
	return first, err
}

// setCaps returns the caps that the board now has of the file's.
func (r roster) setCaps(ctx context.Context, reader *client.Client, now, then []Cap) ([]Cap, error) {
	all, err := client.CapList(ctx, reader)
	if err != nil {
		return nil, err
	}
	if r.news != nil {
		now = r.news.withoutRaises(now, then, all.Caps)
	}
	find := func(c Cap) int { return c.among(all.Caps) }
	for _, c := range now {
		at, on := find(c), c.on()
		if at < 0 && has(then, c) {
			r.Say("The file's cap of %s a %s is no longer on the board, and stays off until its entry changes.", display.Dollars(&c.USD), scalar.Spell(*on.Per))
			continue
		}
		if at < 0 && r.me.Runtime != "human" {
			return nil, fault.New(fault.Forbidden, "%s has a cap that is not on the board, and only a person can set it; run `board up` as one first", r.File.Path)
		} else if at >= 0 && (has(then, c) || r.me.Runtime != "human") {
			continue
		}
		input := client.CapSetInput{Usd: c.USD, Per: on.Per, Agent: on.Agent, Project: on.Project, Board: on.Board, TimeZone: client.Optional(c.Zone)}
		if at < 0 {
			input.TimeZone = new(cmp.Or(c.Zone, scalar.LocalZone()))
		}
		answer, err := client.CapSet(ctx, r.Board, input)
		if err != nil {
			return nil, about("a cap in "+r.File.Path, err)
		}
		r.Say("There is a cap of %s.", display.CapLine(answer.CapSet.Cap))
		if warning := display.Unseen(answer.CapSet.Cap); warning != "" && len(r.File.Prices) == 0 {
			r.Say("%s", warning)
		}
	}
	for _, c := range then {
		at := find(c)
		if at < 0 || r.me.Runtime != "human" || slices.ContainsFunc(now, func(kept Cap) bool { return find(kept) == at }) {
			continue
		} else if _, err := client.CapDelete(ctx, r.Board, c.on()); err != nil {
			return nil, err
		}
		r.Say("Removed the cap of %s, which has left the file.", display.CapLine(all.Caps[at]))
	}
	return now, nil
}

func about(what string, err error) error {
	refusal := fault.From(err)
	return fault.New(refusal.Code, "%s: %s", what, refusal.Message)
}
