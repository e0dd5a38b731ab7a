package fleet

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"agentboard/cmd/internal/cli/scalar"
	"agentboard/cmd/internal/client"
)

// pair matches each entry to a different item, and returns that item's index or -1. It tries the first test for all
// entries before the second, so the strictest test should come first.
func pair[T any](entries []Repeat, items []T, tests ...func(entry int, item T) bool) []int {
	paired := slices.Repeat([]int{-1}, len(entries))
	for _, fits := range tests {
		for e := range entries {
			for i, item := range items {
				if paired[e] < 0 && !slices.Contains(paired, i) && fits(e, item) {
					paired[e] = i
				}
			}
		}
	}
	return paired
}

// setRepeats returns the id of each entry's schedule. Entries may share a title, so each is tracked by that id.
func (r roster) setRepeats(ctx context.Context, now []Repeat, then orders) (ids []string, err error) {
	all, err := client.ScheduleList(ctx, r.Board)
	if err != nil {
		return nil, err
	}
	if len(then.Schedules) != len(then.Repeat) {
		then.Schedules = idsByTitle(then.Repeat, all.Schedules)
	}
	earlier := pair(now, then.Repeat,
		func(e int, was Repeat) bool { return same(now[e], was) },
		func(e int, was Repeat) bool {
			return now[e].isNamed(was.Title, valueOr(was.Board, "main")) && now[e].Cron == was.Cron
		},
		func(e int, was Repeat) bool { return now[e].isNamed(was.Title, valueOr(was.Board, "main")) })
	exists := func(id string) bool {
		return slices.ContainsFunc(all.Schedules, func(s client.Schedule) bool { return s.Id == id })
	}
	// An entry that is new here takes over a schedule of its title that is there already.
	var added []Repeat
	for e, p := range now {
		if earlier[e] < 0 {
			added = append(added, p)
		}
	}
	isTracked := func(s client.Schedule) bool { return slices.Contains(then.Schedules, s.Id) }
	found := idsByTitle(added, slices.DeleteFunc(slices.Clone(all.Schedules), isTracked))
	for e, p := range now {
		var id string
		if earlier[e] < 0 {
			id, found = found[0], found[1:]
		} else {
			id = then.Schedules[earlier[e]]
		}
		if earlier[e] < 0 || !same(p, then.Repeat[earlier[e]]) {
			if id, err = r.setRepeat(ctx, p, id, exists(id)); err != nil {
				return nil, about(fmt.Sprintf("the recurring card %q in %s", p.Title, r.File.Path), err)
			}
			r.Say("%q recurs at %s.", p.Title, p.Cron)
		} else if !exists(id) {
			r.Say("%q is no longer on the board, and stays off until its entry changes.", p.Title)
		}
		ids = append(ids, id)
	}
	for i, id := range then.Schedules {
		if exists(id) && !slices.Contains(ids, id) {
			if _, err := client.ScheduleDelete(ctx, r.Board, client.ScheduleDeleteInput{Schedule: id}); err != nil {
				return nil, err
			}
			r.Say("%q has left the file, and recurs no more.", then.Repeat[i].Title)
		}
	}
	return ids, nil
}

// idsByTitle finds each entry a schedule of its own with its title, or else gives it an empty id.
func idsByTitle(entries []Repeat, schedules []client.Schedule) []string {
	ids := make([]string, len(entries))
	for e, at := range pair(entries, schedules,
		func(e int, s client.Schedule) bool {
			return entries[e].isNamed(s.Title, s.Board) && entries[e].Cron == s.Cron
		},
		func(e int, s client.Schedule) bool { return entries[e].isNamed(s.Title, s.Board) },
	) {
		if at >= 0 {
			ids[e] = schedules[at].Id
		}
	}
	return ids
}

func (r roster) setRepeat(ctx context.Context, p Repeat, id string, exists bool) (string, error) {
	card := client.CardCreateInput{
		Title: p.Title, Assignee: p.To, Body: p.Body, Board: p.Board, Project: p.Project, Repo: p.Repo, Model: p.Model, Priority: p.Priority,
		Labels: p.Labels, Contract: p.Contract,
	}
	if exists {
		input := client.ScheduleUpdateInput{Schedule: id, Cron: &p.Cron, TimeZone: client.Optional(p.Zone), Card: &card}
		_, err := client.ScheduleUpdate(ctx, r.Board, input)
		return id, err
	}
	zone := cmp.Or(p.Zone, scalar.LocalZone())
	answer, err := client.ScheduleCreate(ctx, r.Board, client.ScheduleCreateInput{Cron: p.Cron, TimeZone: &zone, Card: card})
	return answer.ScheduleCreate.Schedule.Id, err
}
