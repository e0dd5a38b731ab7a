package driver

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"strings"
	"sync"
	"time"

	acp "github.com/coder/acp-go-sdk"
)

// codex drives Codex through its app-server. Unlike `codex exec`, that takes messages during a turn, counts tokens
// as it goes, and names the cause of an error.
type codex struct{}

func (codex) Command(o Options) ([]string, map[string]string) {
	return append([]string{"codex", "app-server"}, o.Args...), nil
}

func (codex) Open(ctx context.Context, stdin io.Writer, stdout io.Reader, o Options, to Listener) (Conversation, error) {
	c := &codexTalk{to: to, dir: o.Dir, ended: make(chan Ending, 1), totals: map[string]int64{}}
	c.rpc = connect(c.hear, stdin, stdout)
	if err := c.rpc.SendRequestNoResult(ctx, "initialize", object{"clientInfo": clientInfo}); err != nil {
		return nil, err
	}
	if err := c.rpc.SendNotification(ctx, "initialized", nil); err != nil {
		return nil, err
	}
	params, err := c.threadParams(ctx, o)
	if err != nil {
		return nil, err
	}
	method := "thread/start"
	if o.Model != "" {
		params["model"] = o.Model
	}
	if o.Resume != "" {
		method, params["threadId"], params["excludeTurns"] = "thread/resume", o.Resume, true
	}
	opened, err := acp.SendRequest[struct {
		Thread struct{ ID string }
		Model  string
	}](c.rpc, ctx, method, params)
	if refused := refusal(ctx, c.rpc, err); refused != nil && o.Resume != "" {
		return nil, ErrForgotten
	} else if refused != nil {
		return nil, &Ending{Cause: Failed, Words: refused.Message}
	} else if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.thread = opened.Thread.ID
	to.Began(c.thread, opened.Model)
	return c, nil
}

type codexTalk struct {
	to    Listener
	dir   string
	rpc   *acp.Connection
	ended chan Ending

	mu                sync.Mutex
	thread, lastWords string
	resetAt           time.Time
	// retried is the code of the last error that Codex tried again after, if no reply has come since.
	retried json.RawMessage
	// counting is false until the first turn, since a resume repeats the old figures. totals has each thread's last.
	counting bool
	totals   map[string]int64
	used     Usage
}

func (c *codexTalk) Turn(ctx context.Context, prompt Message, messages <-chan Message) Ending {
	for {
		ending, late := c.oneTurn(ctx, prompt, messages)
		if ending.Cause != Finished || len(late) == 0 {
			return ending
		}
		prompt = joined(late)
	}
}

// oneTurn also returns the messages that came too late for the turn.
func (c *codexTalk) oneTurn(ctx context.Context, prompt Message, messages <-chan Message) (_ Ending, late []Message) {
	lasting := context.WithoutCancel(ctx)
	started, err := acp.SendRequest[struct{ Turn struct{ ID string } }](c.rpc, lasting, "turn/start", object{"threadId": c.thread, "input": codexInput(prompt)})
	if refused := refusal(lasting, c.rpc, err); refused != nil {
		return Ending{Cause: Failed, Words: refused.Message}, nil
	}
	for stop := ctx.Done(); ; {
		select {
		case message := <-messages:
			if c.rpc.SendRequestNoResult(ctx, "turn/steer", object{"threadId": c.thread, "expectedTurnId": started.Turn.ID, "input": codexInput(message)}) != nil {
				late = append(late, message)
			}
		case <-stop:
			stop, messages = nil, nil
			_ = c.rpc.SendRequestNoResult(lasting, "turn/interrupt", object{"threadId": c.thread, "turnId": started.Turn.ID}) // It fails if the turn has ended.
		case ending := <-c.ended:
			if ctx.Err() != nil {
				return Ending{Cause: Interrupted}, nil
			}
			return ending, late
		case <-c.rpc.Done():
			return Ending{Cause: Exited}, nil
		}
	}
}

func codexInput(message Message) (input []object) {
	for _, p := range message.Pictures {
		input = append(input, object{"type": "image", "url": "data:" + p.MediaType + ";base64," + p.Base64})
	}
	return append(input, object{"type": "text", "text": message.Text})
}

// codexNews has the fields that we read, of every notification.
type codexNews struct {
	ThreadID, ToModel string
	Item              codexItem
	Error             codexError
	WillRetry         bool
	Turn              struct {
		Status string
		Error  codexError
	}
	TokenUsage struct {
		Last, Total struct{ InputTokens, CachedInputTokens, OutputTokens int64 }
	}
	RateLimits struct{ Primary, Secondary codexWindow }
}

type codexError struct {
	Message        string
	CodexErrorInfo json.RawMessage
}

type codexWindow struct {
	UsedPercent float64
	ResetsAt    int64
}

type codexItem struct {
	Type, ID, Status, Text, Command, AggregatedOutput, Tool, Query string
	CommandActions                                                 []struct{ Command string }
	Changes                                                        []struct{ Path string }
	Arguments                                                      json.RawMessage
	Result                                                         struct{ Content content }
	Error                                                          struct{ Message string }
}

func (c *codexTalk) hear(_ context.Context, method string, params json.RawMessage) (any, *acp.RequestError) {
	news := decoded[codexNews](params)
	c.mu.Lock()
	defer c.mu.Unlock()
	switch method {
	case "turn/started":
		c.counting = true
	case "item/started":
		c.begin(news.Item)
	case "item/completed":
		c.complete(news.Item)
	case "thread/tokenUsage/updated":
		c.count(news)
	case "account/rateLimits/updated":
		c.resetAt = time.Time{}
		for _, window := range []codexWindow{news.RateLimits.Primary, news.RateLimits.Secondary} {
			if reset := time.Unix(window.ResetsAt, 0); window.UsedPercent >= 100 && reset.After(c.resetAt) {
				c.resetAt = reset
			}
		}
	case "model/rerouted":
		c.to.Began("", news.ToModel)
	case "error":
		if news.WillRetry {
			c.retried = news.Error.CodexErrorInfo
			c.to.Step(Step{Kind: Note, Text: "The model's service failed. " + news.Error.Message})
		}
	case "turn/completed":
		if news.ThreadID == c.thread && len(c.ended) == 0 {
			c.ended <- c.ending(news.Turn.Status, news.Turn.Error)
		}
	default:
		if strings.HasSuffix(strings.ToLower(method), "delta") {
			c.to.Alive()
		}
		return nil, acp.NewMethodNotFound(method) // If it is a question, nobody is here to answer.
	}
	return nil, nil
}

// count adds each reply once. Cached tokens are part of the input.
func (c *codexTalk) count(news codexNews) {
	last, total := news.TokenUsage.Last, news.TokenUsage.Total.InputTokens+news.TokenUsage.Total.OutputTokens
	if c.counting && total != c.totals[news.ThreadID] {
		c.used.Tokens = max(c.used.Tokens, c.used.Tokens+last.InputTokens+last.OutputTokens)
		c.used.Output, c.used.Cached = c.used.Output+last.OutputTokens, c.used.Cached+last.CachedInputTokens
		c.used.Turns++
		c.retried = nil
		c.to.Used(c.used)
	}
	c.totals[news.ThreadID] = total
}

func (c *codexTalk) begin(item codexItem) {
	call := Step{Kind: ToolCall, Call: item.ID}
	switch item.Type {
	case "commandExecution":
		call.Tool, call.Text = "Shell", item.Command
		if len(item.CommandActions) == 1 {
			call.Text = item.CommandActions[0].Command // without the shell that wraps it
		}
	case "mcpToolCall":
		call.Tool, call.Text = item.Tool, inputInWords(item.Arguments)
	default:
		c.to.Alive()
		return
	}
	c.to.Step(call)
}

func (c *codexTalk) complete(item codexItem) {
	result := Step{Kind: ToolResult, Call: item.ID, Failed: item.Status != "completed"}
	switch item.Type {
	case "agentMessage":
		c.lastWords = item.Text
		c.to.Step(Step{Kind: Said, Text: item.Text})
	case "commandExecution", "mcpToolCall":
		result.Text = cmp.Or(item.AggregatedOutput, string(item.Result.Content), item.Error.Message)
		c.to.Step(result)
	case "fileChange":
		var paths []string
		for _, change := range item.Changes {
			paths = append(paths, change.Path)
		}
		if step := filesChanged(c.dir, paths...); result.Failed {
			c.to.Step(Step{Kind: Note, Text: "Could not change " + strings.Join(step.Files, ", ") + "."})
		} else {
			c.to.Step(step)
		}
	case "webSearch":
		c.to.Step(Step{Kind: ToolCall, Call: item.ID, Tool: "Web search", Text: item.Query})
	case "contextCompaction":
		c.to.Step(Step{Kind: Note, Text: "The conversation was summarised, to make room."})
	}
}

func (c *codexTalk) ending(status string, failure codexError) Ending {
	if status == "completed" {
		return Ending{Words: c.lastWords}
	}
	if decoded[string](failure.CodexErrorInfo) == "other" && c.retried != nil { // A broken connection has its code only in the retries.
		failure.CodexErrorInfo = c.retried
	}
	ending := Ending{Cause: codexCause(failure.CodexErrorInfo), Words: cmp.Or(failure.Message, "The turn was "+status+".")}
	// An account that cannot pay gets the same code as one at its limit, but reports no exhausted usage window.
	if decoded[string](failure.CodexErrorInfo) == "usageLimitExceeded" && c.resetAt.IsZero() {
		ending.Cause = Billing
	} else if ending.Cause == UsageLimit && c.resetAt.Unix() > 0 {
		ending.ResetAt = c.resetAt
	}
	return ending
}

// codexCause reads an error's code, which is a word, or an object that holds an HTTP status.
func codexCause(info json.RawMessage) Cause {
	switch decoded[string](info) {
	case "usageLimitExceeded", "rateLimitExceeded":
		return UsageLimit
	case "apiKeySpendLimitExceeded", "projectSpendLimitExceeded", "organizationSpendLimitExceeded":
		return Billing
	case "serverOverloaded", "internalServerError", "flexUnavailable", "policyCapacityUnavailable":
		return Outage
	case "unauthorized":
		return Credentials
	case "contextWindowExceeded":
		return ContextFull
	case "modelNotFound":
		return UnknownModel
	}
	for name, detail := range decoded[map[string]struct{ HTTPStatusCode int }](info) {
		if name != "activeTurnNotSteerable" {
			return causeOfStatus(detail.HTTPStatusCode)
		}
	}
	return Failed
}
