// Package driver holds conversations with coding agents' programs. A driver knows one program's protocol, and
// nothing of the board or of processes: the lane starts the command, and reports what the driver tells it.
//
// To add a program, add a file with a Driver, and name it in Programs.
package driver

import (
	"context"
	"errors"
	"io"
	"strings"
	"time"

	"agentboard/cmd/internal/work/picture"
)

// Driver speaks one program's protocol.
type Driver interface {
	// Command returns the command line, and the variables that the program needs beside the worker's own.
	Command(Options) (argv []string, env map[string]string)
	// Open begins or resumes a conversation with the started program. It answers ErrForgotten if the program does
	// not have the conversation to resume, and an *Ending if it knows why the program cannot work.
	Open(ctx context.Context, stdin io.Writer, stdout io.Reader, options Options, to Listener) (Conversation, error)
}

// Conversation is one program at work. The lane ends it by closing the program's input.
type Conversation interface {
	// Turn gives the agent a prompt and returns when it has stopped. Each one that it takes from messages reaches
	// the agent before then. When ctx ends, it interrupts the agent, and waits for the last totals until the
	// program's output closes.
	Turn(ctx context.Context, prompt Message, messages <-chan Message) Ending
}

// Message is what an agent is told at one time.
type Message struct {
	Text     string
	Pictures []picture.Picture
}

func joined(messages []Message) (all Message) {
	var texts []string
	for _, message := range messages {
		texts, all.Pictures = append(texts, message.Text), append(all.Pictures, message.Pictures...)
	}
	all.Text = strings.Join(texts, "\n\n")
	return all
}

// Options are the choices for one run.
type Options struct {
	// Dir is the working folder.
	Dir string
	// Model is empty for the program's own choice. It may come from a card, so it never goes on a command line.
	Model string
	// Resume is what Began gave for an earlier conversation, or empty for a new one.
	Resume string
	// Instructions say how to work from the board. They hold no card's text.
	Instructions string
	// Tools is the command line of the board's MCP server, and ToolVariables the worker's variables that it needs.
	Tools         []string
	ToolVariables map[string]string
	// Args are the operator's further arguments for the program.
	Args []string
	// Servers are those of the person's MCP servers that the agent may use, each as their settings have it. No other starts.
	Servers map[string]any
	// Sandboxed says that the program runs in the lane's sandbox. Otherwise one that has its own keeps it, and may write
	// to Dir and Writable.
	Sandboxed bool
	Writable  []string
}

// Listener hears what happens in a conversation. Its methods never block, and may be called from any goroutine.
type Listener interface {
	// Began gives the conversation's id and its model, whenever either becomes known. The other may be empty.
	Began(conversation, model string)
	// Step gives the next step of the transcript.
	Step(Step)
	// Used gives the totals since Open. They never hold an earlier process's share of a resumed conversation.
	Used(Usage)
	// Alive says that the agent is making progress that is no step yet, such as part of a reply.
	Alive()
}

// Usage is what a run has used.
type Usage struct {
	// Tokens are all that the model read and wrote, cached or not.
	Tokens int64
	// Output and Cached are the parts of Tokens that the model wrote, and that it read from a cache.
	Output, Cached int64
	// Turns counts the model's replies.
	Turns int
	// CostUSD is nil while the program has reported none.
	CostUSD *float64
}

// StepKind says what a step is.
type StepKind int

// The kinds of step.
const (
	// Said is the agent's own words.
	Said StepKind = iota
	// ToolCall has the tool's input as its text, in plain words: a command, a path, a pattern.
	ToolCall
	// ToolResult has the tool's output as its text.
	ToolResult
	// FilesChanged lists paths, relative to the working folder where they are in it.
	FilesChanged
	// Heard is a message to the agent.
	Heard
	// Note is news from the program or the lane, such as a retry.
	Note
)

// Step is one thing that happened in a run, in words for people.
type Step struct {
	Kind StepKind
	Text string
	// Tool names the tool, and Call is the id that joins a result to its call.
	Tool, Call string
	// Failed marks a tool's result as an error.
	Failed bool
	Files  []string
}

// Cause says why an agent stopped. It comes from the program's structured fields, never from its prose.
type Cause int

// The causes.
const (
	// Finished is an ordinary end of a turn. It says nothing of how the work went.
	Finished Cause = iota
	// Interrupted follows the end of the turn's context.
	Interrupted
	// UsageLimit is a rate or usage limit of the account.
	UsageLimit
	// Outage is a service that is overloaded, failing or out of reach.
	Outage
	// Credentials are missing or refused.
	Credentials
	// Billing is an account that cannot pay.
	Billing
	// ContextFull is a conversation that has grown too long to go on.
	ContextFull
	// UnknownModel is a model that the service does not offer.
	UnknownModel
	// Unfit is a program that cannot work as it is set up on this machine.
	Unfit
	// Exited is a program that ended or broke its protocol before the turn was over.
	Exited
	// Failed is any other error.
	Failed
)

// Ending is how a turn ended.
type Ending struct { //nolint:errname // Most endings are no error. Only Open returns one as such.
	Cause Cause
	// Words are the agent's last words or the program's error, as plain text.
	Words string
	// ResetAt is when a usage limit ends, if the program said.
	ResetAt time.Time
}

func (e *Ending) Error() string { return e.Words }

// ErrForgotten says that the conversation to resume is gone. The lane starts the program again for a new one.
var ErrForgotten = errors.New("the program does not have that conversation")

// Program is a supported agent program.
type Program struct {
	// Runtime is the runtime of the members that it works for.
	Runtime string
	// Name is what its makers call it, and Lowest the oldest version with which the driver's tests have passed.
	Name, Lowest string
	// Executable is looked for on the PATH.
	Executable string
	// Install and SignIn are the commands that mend a missing program and bad credentials.
	Install, SignIn string
	Driver          Driver
}

// Programs lists the programs that have a driver of their own.
var Programs = []Program{
	{
		Runtime: "claude-code", Name: "Claude Code", Lowest: "2.1.300", Executable: "claude", Driver: claude{},
		Install: "npm install -g @anthropic-ai/claude-code", SignIn: "claude auth login",
	},
	{
		Runtime: "codex", Name: "Codex", Lowest: "0.170.0", Executable: "codex", Driver: codex{},
		Install: "npm install -g @openai/codex", SignIn: "codex login",
	},
}
