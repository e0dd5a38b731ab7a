package driver

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	acp "github.com/coder/acp-go-sdk"
)

// ACP drives any command that speaks the Agent Client Protocol.
func ACP(command []string) Driver { return acpAgent(command) }

type acpAgent []string

func (command acpAgent) Command(o Options) ([]string, map[string]string) {
	return slices.Concat(command, o.Args), map[string]string{noFileMentions: "1"} // It may be Claude Code underneath.
}

func (acpAgent) Open(ctx context.Context, stdin io.Writer, stdout io.Reader, o Options, to Listener) (Conversation, error) {
	c := &acpTalk{to: to, dir: o.Dir, calls: map[acp.ToolCallId]*acpCall{}}
	c.rpc = connect(c.hear, stdin, stdout)
	hello, err := acp.SendRequest[acp.InitializeResponse](c.rpc, ctx, acp.AgentMethodInitialize,
		acp.InitializeRequest{ProtocolVersion: acp.ProtocolVersionNumber, ClientInfo: &clientInfo})
	if err != nil {
		return nil, c.ending(ctx, err)
	}
	_, c.steers = hello.Meta["steering"]
	c.takesImages = hello.AgentCapabilities.PromptCapabilities.Image

	tools := acp.McpServerStdio{Name: toolServer, Command: o.Tools[0], Args: o.Tools[1:]}
	for name, value := range o.ToolVariables {
		tools.Env = append(tools.Env, acp.EnvVariable{Name: name, Value: value})
	}
	earlier := decoded[acpSession](json.RawMessage(o.Resume))
	method, params := acp.AgentMethodSessionResume, object{"cwd": o.Dir, "mcpServers": []acp.McpServer{{Stdio: &tools}}, "sessionId": earlier.ID}
	// Claude Code's adapter reads these, and other agents pass over them.
	params["_meta"] = object{"claudeCode": object{
		"options":            object{"allowedTools": claudeTools(o), "strictMcpConfig": true, "mcpServers": o.Servers},
		"emitRawSDKMessages": []object{{"type": "result"}},
	}}
	switch {
	case earlier.ID != "" && hello.AgentCapabilities.SessionCapabilities.Resume != nil:
	case earlier.ID != "" && hello.AgentCapabilities.LoadSession:
		method = acp.AgentMethodSessionLoad
	case o.Resume != "":
		return nil, ErrForgotten
	default:
		method, c.preface = acp.AgentMethodSessionNew, o.Instructions+"\n\n"
		delete(params, "sessionId")
	}
	opened, err := acp.SendRequest[acp.NewSessionResponse](c.rpc, ctx, method, params)
	if o.Resume != "" && refusal(ctx, c.rpc, err) != nil {
		return nil, ErrForgotten
	} else if err != nil {
		return nil, c.ending(ctx, err)
	}
	c.mu.Lock()
	c.session, c.costBefore = acpSession{ID: cmp.Or(earlier.ID, opened.SessionId), Cost: earlier.Cost}, earlier.Cost
	c.remember()
	c.mu.Unlock()
	c.chooseMode(ctx, opened.Modes, o.Sandboxed)
	return c, c.chooseModel(ctx, opened.ConfigOptions, o.Model)
}

// acpSession is what resumes a conversation. It holds the cost so far, since an agent goes on counting from that.
type acpSession struct {
	ID   acp.SessionId `json:"id"`
	Cost float64       `json:"cost"`
}

type acpTalk struct {
	to  Listener
	dir string
	rpc *acp.Connection
	// steers and takesImages are what the agent has said that it can do.
	steers, takesImages bool
	// preface goes before the first prompt, since the protocol has no place for instructions.
	preface string

	mu sync.Mutex
	// session has no id until it is open. What comes before that is a replay of its past.
	session    acpSession
	costBefore float64
	// ownCost is what the agent has said that its prompts alone have cost, if it says that.
	ownCost   *float64
	used      Usage
	saying    strings.Builder
	lastWords string
	calls     map[acp.ToolCallId]*acpCall
}

// acpCall gathers a tool call, which an agent tells in parts.
type acpCall struct {
	title, name string
	kind        acp.ToolKind
	input       json.RawMessage
	content     []acp.ToolCallContent
	locations   []acp.ToolCallLocation
	shown       bool
}

func (c *acpTalk) remember() {
	session, _ := json.Marshal(c.session)
	c.to.Began(string(session), "")
}

// chooseMode picks one in which the agent does its ordinary work without asking. The protocol does not say why an agent
// asks, so whatever it still asks about is taken for a rule of the person's, and is refused.
func (c *acpTalk) chooseMode(ctx context.Context, modes *acp.SessionModeState, sandboxed bool) {
	wanted := []acp.SessionModeId{"acceptEdits", "yolo"} // Claude Code's, beside its allowed tools, and Gemini CLI's.
	if sandboxed {
		wanted = append(wanted, "agent-full-access") // Codex's, which also turns its own sandbox off.
	}
	for _, id := range wanted {
		if modes != nil && slices.ContainsFunc(modes.AvailableModes, func(m acp.SessionMode) bool { return m.Id == id }) {
			// If this fails, the agent stays in its default mode, which may be enough.
			_ = c.rpc.SendRequestNoResult(ctx, acp.AgentMethodSessionSetMode, object{"sessionId": c.session.ID, "modeId": id})
			return
		}
	}
}

// refuse says no once, since "always" would be written to the agent's settings.
func (c *acpTalk) refuse(request acp.RequestPermissionRequest) acp.RequestPermissionOutcome {
	c.to.Step(Step{Kind: Note, Text: "The agent asked for a person's permission, and was refused. To allow such a call, say so in the agent's own settings."})
	for _, option := range request.Options {
		if option.Kind == acp.PermissionOptionKindRejectOnce {
			return acp.NewRequestPermissionOutcomeSelected(option.OptionId)
		}
	}
	return acp.NewRequestPermissionOutcomeCancelled()
}

func (c *acpTalk) chooseModel(ctx context.Context, options []acp.SessionConfigOption, model string) error {
	at := slices.IndexFunc(options, func(option acp.SessionConfigOption) bool {
		choice := option.Select
		if choice == nil {
			return false
		}
		return choice.Id == "model" || choice.Category != nil && *choice.Category == "model"
	})
	switch {
	case at < 0 && model != "":
		return &Ending{Cause: UnknownModel, Words: "The agent offers no choice of model."}
	case at < 0:
		return nil
	case model != "":
		err := c.rpc.SendRequestNoResult(ctx, acp.AgentMethodSessionSetConfigOption,
			object{"sessionId": c.session.ID, "configId": options[at].Select.Id, "value": model})
		if refused := refusal(ctx, c.rpc, err); refused != nil {
			return &Ending{Cause: UnknownModel, Words: refused.Message}
		} else if err != nil {
			return err
		}
	}
	c.to.Began("", cmp.Or(model, string(options[at].Select.CurrentValue)))
	return nil
}

func (c *acpTalk) Turn(ctx context.Context, prompt Message, messages <-chan Message) Ending {
	prompt.Text, c.preface = c.preface+prompt.Text, ""
	for {
		ending, late := c.onePrompt(ctx, prompt, messages)
		if ending.Cause != Finished || len(late) == 0 {
			return ending
		}
		prompt = joined(late)
	}
}

// onePrompt also returns the messages that the agent could not take meanwhile.
func (c *acpTalk) onePrompt(ctx context.Context, prompt Message, messages <-chan Message) (_ Ending, late []Message) {
	c.mu.Lock()
	session := c.session.ID
	c.mu.Unlock()
	lasting, ended := context.WithoutCancel(ctx), make(chan Ending, 1)
	request := func(message Message) acp.PromptRequest {
		var blocks []acp.ContentBlock
		for _, p := range message.Pictures {
			if c.takesImages {
				blocks = append(blocks, acp.ImageBlock(p.Base64, p.MediaType))
			}
		}
		return acp.PromptRequest{SessionId: session, Prompt: append(blocks, acp.TextBlock(message.Text))}
	}
	go func() {
		answer, err := acp.SendRequest[acp.PromptResponse](c.rpc, lasting, acp.AgentMethodSessionPrompt, request(prompt))
		ended <- c.conclude(ctx, answer, err)
	}()
	for stop := ctx.Done(); ; {
		select {
		case message := <-messages:
			if !c.steers || c.rpc.SendRequestNoResult(ctx, "_session/steering", request(message)) != nil {
				late = append(late, message)
			}
		case <-stop:
			stop, messages = nil, nil
			_ = c.rpc.SendNotification(lasting, acp.AgentMethodSessionCancel, acp.CancelNotification{SessionId: session}) // It fails if the agent has exited.
		case ending := <-ended:
			return ending, late
		}
	}
}

func (c *acpTalk) conclude(ctx context.Context, answer acp.PromptResponse, err error) Ending {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.endSaying()
	if answer.Usage != nil {
		c.used.Tokens = max(c.used.Tokens, c.used.Tokens+answer.Usage.TotalTokens)
		c.used.Output += answer.Usage.OutputTokens
		if cached := answer.Usage.CachedReadTokens; cached != nil {
			c.used.Cached += *cached
		}
		c.to.Used(c.used)
	}
	switch {
	case err != nil || ctx.Err() != nil:
		return *c.ending(ctx, err)
	case answer.StopReason != acp.StopReasonEndTurn:
		return Ending{Cause: Failed, Words: fmt.Sprintf("The agent stopped (%s).\n%s", strings.ReplaceAll(string(answer.StopReason), "_", " "), c.lastWords)}
	default:
		return Ending{Words: c.lastWords}
	}
}

// ending reads an error. The protocol names only bad credentials, and the adapters of two programs add their own codes.
func (c *acpTalk) ending(ctx context.Context, err error) *Ending {
	refused := refusal(ctx, c.rpc, err)
	if ctx.Err() != nil {
		return &Ending{Cause: Interrupted}
	} else if refused == nil {
		return &Ending{Cause: Exited}
	}
	ending, data := &Ending{Words: refused.Message}, decoded[struct {
		ErrorKind      string
		CodexErrorInfo json.RawMessage
	}](refused.Data)
	switch {
	case refused.Code == acp.NewAuthRequired(nil).Code:
		ending.Cause = Credentials
	case data.ErrorKind != "":
		ending.Cause = claudeCause(data.ErrorKind)
	default:
		ending.Cause = codexCause(data.CodexErrorInfo)
	}
	return ending
}

func (c *acpTalk) hear(_ context.Context, method string, params json.RawMessage) (any, *acp.RequestError) {
	switch method {
	case acp.ClientMethodSessionUpdate:
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.session.ID != "" {
			c.update(decoded[acp.SessionNotification](params).Update)
		}
		return nil, nil
	case "_claude/sdkMessage":
		c.countClaudesResult(params)
		return nil, nil
	case acp.ClientMethodSessionRequestPermission:
		return acp.RequestPermissionResponse{Outcome: c.refuse(decoded[acp.RequestPermissionRequest](params))}, nil
	default:
		return nil, acp.NewMethodNotFound(method)
	}
}

func (c *acpTalk) update(u acp.SessionUpdate) {
	c.to.Alive()
	switch {
	case u.AgentMessageChunk != nil && u.AgentMessageChunk.Content.Text != nil:
		c.saying.WriteString(u.AgentMessageChunk.Content.Text.Text)
	case u.ToolCall != nil:
		c.endSaying()
		t := u.ToolCall
		c.calls[t.ToolCallId] = &acpCall{title: t.Title, kind: t.Kind, input: t.RawInput, content: t.Content, locations: t.Locations}
		patch(&c.calls[t.ToolCallId].name, acp.PatchFromPtr(t.Name))
		c.show(t.ToolCallId, t.Status)
	case u.ToolCallUpdate != nil && c.calls[u.ToolCallUpdate.ToolCallId] != nil:
		t, call := u.ToolCallUpdate, c.calls[u.ToolCallUpdate.ToolCallId]
		patch(&call.title, t.Title)
		patch(&call.kind, t.Kind)
		patch(&call.input, t.RawInput)
		patch(&call.content, t.Content)
		patch(&call.locations, t.Locations)
		status, _ := t.Status.Value()
		c.show(t.ToolCallId, status)
	case u.UsageUpdate != nil:
		c.countCost(u.UsageUpdate.Cost)
	}
}

func patch[T any](field *T, change acp.Patch[T]) {
	if value, ok := change.Value(); ok {
		*field = value
	}
}

func (c *acpTalk) endSaying() {
	if c.saying.Len() > 0 {
		c.lastWords = c.saying.String()
		c.to.Step(Step{Kind: Said, Text: c.lastWords})
		c.saying.Reset()
	}
}

// show gives a call its step once its input is known, and its result once it is over.
func (c *acpTalk) show(id acp.ToolCallId, status acp.ToolCallStatus) {
	call := c.calls[id]
	input := inputInWords(call.input)
	over := status == acp.ToolCallStatusCompleted || status == acp.ToolCallStatusFailed
	begun := over || status == acp.ToolCallStatusInProgress
	if !call.shown && (input != "" || begun) {
		call.shown = true
		tool := cmp.Or(strings.TrimPrefix(call.name, toolPrefix), string(call.kind), "tool")
		c.to.Step(Step{Kind: ToolCall, Call: string(id), Tool: tool, Text: cmp.Or(input, call.title)})
	}
	if !over {
		return
	}
	delete(c.calls, id)
	var texts, paths []string
	for _, part := range call.content {
		if part.Content != nil && part.Content.Content.Text != nil {
			texts = append(texts, part.Content.Content.Text.Text)
		}
	}
	c.to.Step(Step{Kind: ToolResult, Call: string(id), Text: strings.Join(texts, "\n"), Failed: status == acp.ToolCallStatusFailed})
	for _, location := range call.locations {
		paths = append(paths, location.Path)
	}
	changesFiles := slices.Contains([]acp.ToolKind{acp.ToolKindEdit, acp.ToolKindDelete, acp.ToolKindMove}, call.kind)
	if changesFiles && status == acp.ToolCallStatusCompleted && len(paths) > 0 {
		c.to.Step(filesChanged(c.dir, slices.Compact(paths)...))
	}
}
