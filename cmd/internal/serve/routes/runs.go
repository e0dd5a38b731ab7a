package routes

import (
	"time"

	"agentboard/cmd/internal/client"
)

type claimAnswer struct {
	Card       card       `json:"card"`
	Run        string     `json:"run"`
	RunToken   string     `json:"run_token"`
	LeaseUntil *time.Time `json:"lease_until"`
	Context    string     `json:"context"`
}

func claim(c call) (*claimAnswer, error) {
	input := client.CardClaimInput{IdempotencyKey: c.key()}
	if err := read(c, &input); err != nil {
		return nil, err
	}
	answer, err := client.CardClaim(c.Context(), c.client, input)
	won := answer.CardClaim
	if err != nil || won == nil {
		return nil, err
	}
	return &claimAnswer{Card: cardOf(won.Card), Run: won.Run.Id, RunToken: won.RunToken, LeaseUntil: won.Run.LeaseUntil, Context: won.Context}, nil
}

type heartbeatAnswer struct {
	Run        string     `json:"run"`
	LeaseUntil *time.Time `json:"lease_until"`
	Stop       bool       `json:"stop"`
	Reason     *string    `json:"reason"`
	Comments   []comment  `json:"comments"`
}

func heartbeat(c call) (*heartbeatAnswer, error) {
	input := client.CardHeartbeatInput{Card: c.card()}
	if err := read(c, &input); err != nil {
		return nil, err
	}
	answer, err := client.CardHeartbeat(c.Context(), c.client, input)
	beat := answer.CardHeartbeat
	return &heartbeatAnswer{
		Run: beat.Run.Id, LeaseUntil: beat.Run.LeaseUntil, Stop: beat.Stop, Reason: beat.Reason, Comments: each(beat.Comments, commentOf),
	}, err
}

func finish(c call) (*cardAnswer, error) {
	input := client.CardFinishInput{Card: c.card(), IdempotencyKey: c.key()}
	if err := readReport(c, &input); err != nil {
		return nil, err
	}
	return written(client.CardFinish(c.Context(), c.client, input))
}

func release(c call) (*cardAnswer, error) {
	input := client.CardReleaseInput{Card: c.card(), IdempotencyKey: c.key()}
	if err := readReport(c, &input); err != nil {
		return nil, err
	}
	return written(client.CardRelease(c.Context(), c.client, input))
}

type logAnswer struct {
	Run *string `json:"run"`
	client.Log
}

func showLog(c call) (*logAnswer, error) {
	var query struct {
		Run   string `json:"run,omitempty"`
		After *int64 `json:"after"`
	}
	if err := readQuery(c, &query); err != nil {
		return nil, err
	}
	id, err := client.FindRun(c.Context(), c.client, c.card(), query.Run)
	if err != nil || id == "" {
		return &logAnswer{}, err
	}
	answer, err := client.RunLog(c.Context(), c.client, id, query.After)
	return &logAnswer{Run: &id, Log: client.Value(answer.Run).Log}, err
}
