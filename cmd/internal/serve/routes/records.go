package routes

import (
	"encoding/json"
	"time"

	"agentboard/cmd/internal/cli/scalar"
	"agentboard/cmd/internal/client"
)

// The records here are flat, and named as the SQL tables' columns are.

type board struct {
	Slug         string  `json:"slug"`
	Name         string  `json:"name"`
	TeamSlug     *string `json:"team_slug"`
	LeaseMinutes *int    `json:"lease_minutes"`
	FailureLimit int     `json:"failure_limit"`
	AutoDispatch bool    `json:"auto_dispatch"`
	Paused       bool    `json:"paused"`
}

func boardOf(b client.Board) board {
	return board{
		Slug: b.Slug, Name: b.Name, TeamSlug: client.Optional(client.Value(b.Team).Slug), LeaseMinutes: b.LeaseMinutes,
		FailureLimit: b.FailureLimit, AutoDispatch: b.AutoDispatch, Paused: b.Paused,
	}
}

type cardRef struct {
	ID       string  `json:"id"`
	Title    string  `json:"title"`
	Status   string  `json:"status"`
	Assignee *string `json:"assignee"`
}

func cardRefOf(c client.CardRef) cardRef {
	return cardRef{ID: c.Id, Title: c.Title, Status: scalar.Spell(c.Status), Assignee: name(c.Assignee)}
}

type card struct {
	cardRef
	BoardSlug    string          `json:"board_slug"`
	Body         *string         `json:"body"`
	Contract     client.Contract `json:"contract"`
	Priority     int             `json:"priority"`
	CreatedBy    string          `json:"created_by"`
	ProjectSlug  *string         `json:"project_slug"`
	FeatureSlug  *string         `json:"feature_slug"`
	Kind         string          `json:"kind"`
	WorkType     *string         `json:"work_type"`
	Needs        *string         `json:"needs"`
	ShipNow      bool            `json:"ship_now"`
	Repo         *string         `json:"repo"`
	Graph        *string         `json:"graph"`
	Node         *string         `json:"node"`
	Rounds       int             `json:"rounds"`
	Failures     int             `json:"failures"`
	ScheduledFor *time.Time      `json:"scheduled_for"`
	BlockKind    *string         `json:"block_kind"`
	BlockReason  *string         `json:"block_reason"`
	Result       *string         `json:"result"`
	Version      int             `json:"version"`
	CreatedAt    time.Time       `json:"created_at"`
	StartedAt    *time.Time      `json:"started_at"`
	CompletedAt  *time.Time      `json:"completed_at"`
	UpdatedAt    time.Time       `json:"updated_at"`
}

func cardOf(c client.Card) card {
	return card{
		cardRef:   cardRefOf(client.CardRef{Id: c.Id, Title: c.Title, Status: c.Status, Assignee: c.Assignee}),
		BoardSlug: c.Board.Slug, Body: c.Body, Contract: c.Contract, Priority: c.Priority, CreatedBy: c.CreatedBy.Name,
		ProjectSlug: client.Optional(client.Value(c.Project).Slug), FeatureSlug: client.Optional(client.Value(c.Feature).Slug),
		Kind: scalar.Spell(c.Kind), WorkType: word(c.Work), Needs: c.Needs, ShipNow: c.ShipNow, Repo: c.Repo,
		Graph: c.Graph, Node: c.Node, Rounds: c.Rounds, Failures: c.Failures, ScheduledFor: c.ScheduledFor,
		BlockKind: word(c.BlockKind), BlockReason: c.BlockReason, Result: c.Result, Version: c.Version,
		CreatedAt: c.CreatedAt, StartedAt: c.StartedAt, CompletedAt: c.CompletedAt, UpdatedAt: c.UpdatedAt,
	}
}

type comment struct {
	ID        string    `json:"id"`
	CardID    string    `json:"card_id"`
	Author    string    `json:"author"`
	Body      string    `json:"body"`
	CreatedAt time.Time `json:"created_at"`
}

func commentOf(c client.Comment) comment {
	return comment{ID: c.Id, CardID: c.CardId, Author: c.Author.Name, Body: c.Body, CreatedAt: c.CreatedAt}
}

type event struct {
	ID        string           `json:"id"`
	Cursor    *string          `json:"cursor"`
	BoardSlug string           `json:"board_slug"`
	CardID    *string          `json:"card_id"`
	Kind      string           `json:"kind"`
	Actor     *string          `json:"actor"`
	Payload   *json.RawMessage `json:"payload"`
	At        time.Time        `json:"at"`
}

func eventOf(e client.Event) event {
	return event{ID: e.Id, Cursor: e.Cursor, BoardSlug: e.BoardSlug, CardID: e.CardId, Kind: e.Kind, Actor: name(e.Actor), Payload: e.Payload, At: e.At}
}

type run struct {
	ID          string           `json:"id"`
	Agent       string           `json:"agent"`
	Runtime     string           `json:"runtime"`
	ClaimedBy   string           `json:"claimed_by"`
	Host        *string          `json:"host"`
	LaneRunID   *string          `json:"run_id"`
	ClaimedAt   time.Time        `json:"claimed_at"`
	LeaseUntil  *time.Time       `json:"lease_until"`
	HeartbeatAt *time.Time       `json:"heartbeat_at"`
	FinishedAt  *time.Time       `json:"finished_at"`
	Outcome     *string          `json:"outcome"`
	Summary     *string          `json:"summary"`
	Metadata    *json.RawMessage `json:"metadata"`
	Error       *string          `json:"error"`
	Tokens      *int64           `json:"tokens"`
	Turns       *int             `json:"turns"`
	CostUSD     *float64         `json:"cost_usd"`
}

func runOf(r client.Run) run {
	return run{
		ID: r.Id, Agent: r.Agent.Name, Runtime: r.Runtime, ClaimedBy: r.ClaimedBy.Name, Host: r.Host, LaneRunID: r.LaneRunId,
		ClaimedAt: r.ClaimedAt, LeaseUntil: r.LeaseUntil, HeartbeatAt: r.HeartbeatAt, FinishedAt: r.FinishedAt,
		Outcome: word(r.Outcome), Summary: r.Summary, Metadata: r.Metadata, Error: r.Error,
		Tokens: r.Tokens, Turns: r.Turns, CostUSD: r.CostUsd,
	}
}

func name(member *client.MemberRef) *string { return client.Optional(client.Value(member).Name) }

func word[T ~string](value *T) *string { return client.Optional(scalar.Spell(client.Value(value))) }

// each converts a list, and is never nil, so that an empty one is [] in JSON.
func each[From, To any](list []From, convert func(From) To) []To {
	converted := make([]To, len(list))
	for i, item := range list {
		converted[i] = convert(item)
	}
	return converted
}
