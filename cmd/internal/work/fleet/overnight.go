package fleet

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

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
	if r.Title = strings.TrimSpace(r.Title); r.Title == "" || r.Cron == "" {
		return errors.New(`a recurring card needs a title, and a cron such as "0 7 * * 1-5"`)
	}
	_, err := recur.Parse(r.Cron, r.Zone)
	return err
}

func (r Repeat) is(s client.Schedule) bool {
	return s.Title == r.Title && strings.EqualFold(s.Board, valueOr(r.Board, "main"))
}

// orders are a file's caps and recurring cards.
type orders struct {
	Caps   []Cap    `json:"caps"`
	Repeat []Repeat `json:"repeat"`
}

// orders calls each agent by its member's name, where that is known.
func (f File) orders(members map[string]string) orders {
	o := orders{slices.Clone(f.Caps), slices.Clone(f.Repeat)}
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

// giveOrders adds the caps and recurring cards that the board lacks, and passes on what has changed in the file, or left it,
// since the last time. A cap that cannot be set is an error, since the agents would spend without it.
func (r roster) giveOrders(ctx context.Context, reader *client.Client, members map[string]string) error {
	now, then := r.File.orders(members), r.state.Orders[r.File.Path]
	if len(now.Caps)+len(now.Repeat)+len(then.Caps)+len(then.Repeat) == 0 {
		return nil
	}
	if r.Token != "" {
		reader = r.Board
	}
	if err := r.setCaps(ctx, reader, now.Caps, then.Caps); err != nil || r.me.Runtime != "human" {
		return err
	} else if err := r.setRepeats(ctx, now.Repeat, then.Repeat); err != nil {
		return err
	}
	r.state.Orders[r.File.Path] = now
	return r.state.save()
}

func (r roster) setCaps(ctx context.Context, reader *client.Client, now, then []Cap) error {
	all, err := client.CapList(ctx, reader)
	if err != nil {
		return err
	}
	find := func(c Cap) int {
		return slices.IndexFunc(all.Caps, func(k client.Cap) bool { return client.CapIsOn(k, c.on()) })
	}
	for _, c := range now {
		at, on := find(c), c.on()
		if at < 0 && r.me.Runtime != "human" {
			return fault.New(fault.Forbidden, "%s has a cap that is not on the board, and only a person can set it; run `board up` as one first", r.File.Path)
		} else if at >= 0 && (has(then, c) || r.me.Runtime != "human") {
			continue
		}
		input := client.CapSetInput{Usd: c.USD, Per: on.Per, Agent: on.Agent, Project: on.Project, Board: on.Board, TimeZone: client.Optional(c.Zone)}
		if at < 0 {
			input.TimeZone = new(cmp.Or(c.Zone, scalar.LocalZone()))
		}
		answer, err := client.CapSet(ctx, r.Board, input)
		if err != nil {
			return about("a cap in "+r.File.Path, err)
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
			return err
		}
		r.Say("Removed the cap of %s, which has left the file.", display.CapLine(all.Caps[at]))
	}
	return nil
}

func (r roster) setRepeats(ctx context.Context, now, then []Repeat) error {
	all, err := client.ScheduleList(ctx, r.Board)
	if err != nil {
		return err
	}
	for _, p := range now {
		card := client.CardCreateInput{
			Title: p.Title, Assignee: p.To, Body: p.Body, Board: p.Board, Project: p.Project, Repo: p.Repo, Model: p.Model, Priority: p.Priority,
			Labels: p.Labels, Contract: p.Contract,
		}
		switch at := slices.IndexFunc(all.Schedules, p.is); {
		case at < 0:
			_, err = client.ScheduleCreate(ctx, r.Board, client.ScheduleCreateInput{Cron: p.Cron, TimeZone: new(cmp.Or(p.Zone, scalar.LocalZone())), Card: card})
		case has(then, p):
			continue
		default:
			_, err = client.ScheduleUpdate(ctx, r.Board,
				client.ScheduleUpdateInput{Schedule: all.Schedules[at].Id, Cron: &p.Cron, TimeZone: client.Optional(p.Zone), Card: &card})
		}
		if err != nil {
			return about(fmt.Sprintf("the recurring card %q in %s", p.Title, r.File.Path), err)
		}
		r.Say("%q recurs at %s.", p.Title, p.Cron)
	}
	for _, s := range all.Schedules {
		if is := func(p Repeat) bool { return p.is(s) }; slices.ContainsFunc(then, is) && !slices.ContainsFunc(now, is) {
			if _, err := client.ScheduleDelete(ctx, r.Board, client.ScheduleDeleteInput{Schedule: s.Id}); err != nil {
				return err
			}
			r.Say("%q has left the file, and recurs no more.", s.Title)
		}
	}
	return nil
}

func about(what string, err error) error {
	refusal := fault.From(err)
	return fault.New(refusal.Code, "%s: %s", what, refusal.Message)
}
