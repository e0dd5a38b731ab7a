package driver

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"

	"agentboard/cmd/internal/work/driver/usage"
)

// noFileMentions stops Claude Code from reading the file for each @path in a card's text.
const noFileMentions = "CLAUDE_CODE_DISABLE_FILE_MENTIONS"

// claude drives Claude Code through its stream of JSON lines.
type claude struct{}

func (claude) Command(o Options) ([]string, map[string]string) {
	// The server inherits the run's variables, so the token stays off the command line.
	servers, _ := json.Marshal(object{"mcpServers": object{toolServer: claudeToolServer(o)}})
	argv := []string{
		"claude", "--print", "--input-format=stream-json", "--output-format=stream-json", "--verbose", "--include-partial-messages",
		// Bypassing permissions is refused to root. Instead the ordinary tools are allowed, and the program asks about the rest.
		"--allowedTools=" + strings.Join(claudeTools(o), ","),
		"--permission-mode=acceptEdits", "--permission-prompt-tool=stdio", "--disallowedTools=AskUserQuestion,EnterPlanMode",
		// The person's own servers may hold their tokens. Open adds those that are named, so that none is on a command line.
		"--strict-mcp-config", "--mcp-config=" + string(servers), "--append-system-prompt=" + o.Instructions,
	}
	if o.Resume != "" {
		argv = append(argv, "--resume="+o.Resume)
	}
	return append(argv, o.Args...), map[string]string{noFileMentions: "1"}
}

func claudeToolServer(o Options) object {
	return object{"command": o.Tools[0], "args": o.Tools[1:], "alwaysLoad": true}
}

func (claude) Open(ctx context.Context, stdin io.Writer, stdout io.Reader, o Options, to Listener) (Conversation, error) {
	c := &claudeTalk{
		to: to, dir: o.Dir, stdin: stdin, gone: make(chan struct{}), ended: make(chan Ending, 1),
		answers: map[string]chan claudeAnswer{}, queued: map[string]bool{}, edits: map[string]string{},
		claudeMeter: claudeMeter{replies: map[string]*usage.ClaudeTokens{}},
	}
	go c.read(stdout)

	// A resumed conversation's totals begin with those of its earlier runs.
	var before claudeUsage
	switch err := c.ask(ctx, usageRequest, &before); {
	case errors.Is(err, io.EOF) && o.Resume != "" && len(c.ended) > 0:
		return nil, ErrForgotten
	case errors.Is(err, io.EOF), ctx.Err() != nil:
		return nil, err
	case err != nil && o.Resume != "":
		return nil, ErrForgotten // Without its old totals, a conversation would be paid for twice.
	}
	c.mu.Lock()
	c.before = before.Session
	c.mu.Unlock()
	if err := c.addServers(ctx, o); err != nil {
		return nil, err
	}
	if o.Model != "" {
		if err := c.ask(ctx, object{"subtype": "set_model", "model": o.Model}, nil); errors.Is(err, io.EOF) || ctx.Err() != nil {
			return nil, err
		} else if err != nil {
			return nil, &Ending{Cause: UnknownModel, Words: err.Error()}
		}
	}
	return c, nil
}

func (c *claudeTalk) addServers(ctx context.Context, o Options) error {
	if len(o.Servers) == 0 {
		return nil
	}
	servers := maps.Clone(o.Servers)
	servers[toolServer] = claudeToolServer(o) // This list replaces all of the program's servers.
	var added struct{ Errors map[string]string }
	err := c.ask(ctx, object{"subtype": "mcp_set_servers", "servers": servers}, &added)
	for name, why := range added.Errors {
		c.to.Step(Step{Kind: Note, Text: fmt.Sprintf("The MCP server %s did not start: %s", name, why)})
	}
	return err
}

type claudeTalk struct {
	to      Listener
	dir     string
	writing sync.Mutex
	stdin   io.Writer
	gone    chan struct{}
	ended   chan Ending

	mu      sync.Mutex
	answers map[string]chan claudeAnswer
	// queued are the messages that the agent has yet to take up, and edits the files that open calls would change.
	queued map[string]bool
	edits  map[string]string
	// errorKind and resetAt come before the result that they explain.
	errorKind string
	resetAt   time.Time
	claudeMeter
}

func (c *claudeTalk) Turn(ctx context.Context, prompt Message, messages <-chan Message) Ending {
	c.say(prompt)
	for stop := ctx.Done(); ; {
		select {
		case message := <-messages:
			c.say(message)
		case <-stop:
			stop, messages = nil, nil
			c.send(object{"type": "control_request", "request_id": uuid.NewString(), "request": object{"subtype": "interrupt"}})
		case ending := <-c.ended:
			if ctx.Err() != nil {
				return Ending{Cause: Interrupted}
			} else if ending.Cause != Finished || !c.hasQueued() {
				return ending
			}
		case <-c.gone:
			if len(c.ended) == 0 {
				return Ending{Cause: Exited}
			}
		}
	}
}

func (c *claudeTalk) hasQueued() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.queued) > 0
}

func (c *claudeTalk) say(message Message) {
	var content []object
	for _, p := range message.Pictures {
		content = append(content, object{"type": "image", "source": object{"type": "base64", "media_type": p.MediaType, "data": p.Base64}})
	}
	content = append(content, object{"type": "text", "text": message.Text})
	id := uuid.NewString()
	c.mu.Lock()
	c.queued[id] = true
	c.mu.Unlock()
	// client_composed keeps a leading slash from being run as a command, and an @path from being attached.
	c.send(object{"type": "user", "uuid": id, "client_composed": true, "message": object{"role": "user", "content": content}})
}

func (c *claudeTalk) send(line object) {
	c.writing.Lock()
	defer c.writing.Unlock()
	_ = json.NewEncoder(c.stdin).Encode(line) // If the program has exited, the reader sees its output end.
}

type claudeAnswer struct {
	ID       string `json:"request_id"`
	Error    string
	Response json.RawMessage
}

// ask makes a control request. It answers io.EOF if the program ends first.
func (c *claudeTalk) ask(ctx context.Context, request object, response any) error {
	id, answered := uuid.NewString(), make(chan claudeAnswer, 1)
	c.mu.Lock()
	c.answers[id] = answered
	c.mu.Unlock()
	c.send(object{"type": "control_request", "request_id": id, "request": request})
	select {
	case answer := <-answered:
		if answer.Error != "" {
			return errors.New(answer.Error)
		} else if response == nil {
			return nil
		}
		return json.Unmarshal(answer.Response, response)
	case <-c.gone:
		return io.EOF
	case <-ctx.Done():
		return ctx.Err()
	}
}

// claudeLine has the fields that we read, of every type of line.
type claudeLine struct {
	Type, Subtype, Model, State string
	Session                     string `json:"session_id"`
	// Parent is set in the lines of a subagent.
	Parent    string `json:"parent_tool_use_id"`
	Command   string `json:"command_uuid"`
	RequestID string `json:"request_id"`
	Request   claudeRequest
	Response  claudeAnswer
	Event     usage.ClaudePartial
	Message   struct {
		Model   string
		Content []claudeBlock
	}
	Limit struct {
		Status   string
		ResetsAt int64
	} `json:"rate_limit_info"`
	Error, Result  string
	Errors         []string
	Attempt        int
	IsError        bool    `json:"is_error"`
	TerminalReason string  `json:"terminal_reason"`
	Status         int     `json:"api_error_status"`
	Cost           float64 `json:"total_cost_usd"`
	ModelUsage     usage.ClaudeModels
}

type claudeBlock struct {
	Type, Text, ID, Name string
	Input                json.RawMessage
	Call                 string `json:"tool_use_id"`
	Content              content
	IsError              bool `json:"is_error"`
}

func (c *claudeTalk) read(stdout io.Reader) {
	defer close(c.gone)
	for lines := bufio.NewReader(stdout); ; {
		text, err := lines.ReadBytes('\n')
		if err != nil {
			return
		}
		var line claudeLine
		_ = json.Unmarshal(text, &line) // A field of another type is passed over, and the rest are read.
		c.mu.Lock()
		c.hear(line)
		c.mu.Unlock()
	}
}

func (c *claudeTalk) hear(line claudeLine) {
	switch line.Type {
	case "control_response":
		if answered, ok := c.answers[line.Response.ID]; ok {
			delete(c.answers, line.Response.ID)
			answered <- line.Response
		}
	case "control_request":
		answer := object{"subtype": "error", "request_id": line.RequestID, "error": "nobody is here to answer"}
		if line.Request.Subtype == "can_use_tool" {
			answer = object{"subtype": "success", "request_id": line.RequestID, "response": line.Request.permission()}
		}
		go c.send(object{"type": "control_response", "response": answer})
	case "command_lifecycle":
		if line.State != "queued" {
			delete(c.queued, line.Command)
		}
	case "system":
		c.hearNews(line)
	case "stream_event":
		c.to.Alive()
		c.count(line.Parent, line.Event)
	case "rate_limit_event":
		c.resetAt = time.Time{}
		if line.Limit.Status == "rejected" && line.Limit.ResetsAt > 0 {
			c.resetAt = time.Unix(line.Limit.ResetsAt, 0)
		}
	case "assistant", "user":
		c.hearMessage(line)
	case "result":
		c.record(claudeTotals{line.Cost, line.ModelUsage})
		select {
		case c.ended <- c.ending(line):
		default:
		}
		c.errorKind = ""
	}
}

func (c *claudeTalk) hearNews(line claudeLine) {
	switch line.Subtype {
	case "init":
		c.to.Began(line.Session, line.Model)
	case "api_retry":
		c.to.Step(Step{Kind: Note, Text: fmt.Sprintf("The model's service failed (%s). Retry %d.", strings.ReplaceAll(line.Error, "_", " "), line.Attempt)})
	case "compact_boundary":
		c.to.Step(Step{Kind: Note, Text: "The conversation was summarised, to make room."})
	}
}

func (c *claudeTalk) hearMessage(line claudeLine) {
	if line.Message.Model == "<synthetic>" { // The program's own words, which its result repeats.
		c.errorKind = cmp.Or(line.Error, c.errorKind)
		return
	} else if line.Parent == "" {
		c.to.Began("", line.Message.Model)
	}
	for _, block := range line.Message.Content {
		switch {
		case block.Type == "text" && line.Type == "assistant":
			c.to.Step(Step{Kind: Said, Text: block.Text})
		case block.Type == "tool_use":
			words := inputInWords(block.Input)
			c.to.Step(Step{Kind: ToolCall, Tool: strings.TrimPrefix(block.Name, toolPrefix), Call: block.ID, Text: words})
			if slices.Contains([]string{"Edit", "Write", "NotebookEdit"}, block.Name) {
				c.edits[block.ID] = words
			}
		case block.Type == "tool_result":
			c.to.Step(Step{Kind: ToolResult, Call: block.Call, Text: string(block.Content), Failed: block.IsError})
			if path, ok := c.edits[block.Call]; ok && !block.IsError {
				c.to.Step(filesChanged(c.dir, path))
			}
			delete(c.edits, block.Call)
		}
	}
}

// ending reads is_error, since a result's subtype is "success" for errors too.
func (c *claudeTalk) ending(result claudeLine) Ending {
	ending := Ending{Words: cmp.Or(result.Result, strings.Join(result.Errors, "\n"), strings.ReplaceAll(result.TerminalReason, "_", " "))}
	switch {
	case !result.IsError:
		ending.Words = result.Result
	case result.TerminalReason == "prompt_too_long" || result.TerminalReason == "blocking_limit":
		ending.Cause = ContextFull
	default:
		ending.Cause = claudeCause(c.errorKind)
		if ending.Cause == Failed && result.Status != 0 {
			ending.Cause = causeOfStatus(result.Status)
		} else if ending.Cause == UsageLimit {
			ending.ResetAt = c.resetAt
		}
	}
	return ending
}

func claudeCause(kind string) Cause {
	switch kind {
	case "rate_limit":
		return UsageLimit
	case "server_error", "overloaded":
		return Outage
	case "authentication_failed", "oauth_org_not_allowed", "verification_required", "cloud_credential_error":
		return Credentials
	case "billing_error", "account_on_hold":
		return Billing
	case "model_not_found":
		return UnknownModel
	default:
		return Failed
	}
}
