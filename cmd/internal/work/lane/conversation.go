package lane

import (
	"cmp"
	"context"
	_ "embed" // for the instructions
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"sync"
	"time"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/plaintext"
	"agentboard/cmd/internal/work/driver"
	"agentboard/cmd/internal/work/driver/usage"
	"agentboard/cmd/internal/work/sandbox"
)

//go:embed instructions.md
var instructions string

const (
	resumePrompt = "This card has come back to you, in a new run that needs its own report. Here is its brief as it now stands; " +
		"look at its last sections for what is new.\n\n"
	askForReport = "You stopped without a report, so the card is still open. Report now, with one of the board's tools or the " +
		"`board` command, as your instructions say. If you could not do the work, report that."

	// exitTime lets a program save its conversation after its input has closed.
	exitTime = 3 * time.Second
	// mostToolRetry is under the minute after which agents give up on a tool.
	mostToolRetry = 45 * time.Second
	// mostRenewals bounds how often one run starts its program again for a new login.
	mostRenewals = 5
)

// errLoginRenewed comes with the ending of a program whose login was void because someone else had renewed it.
var errLoginRenewed = errors.New("the login was renewed")

// converse has the driver's program work on the card, in the card's earlier conversation if this machine has it.
func (l launch) converse(ctx context.Context) *verdict {
	box := l.prepare(ctx)
	if box.Env["BOARD_RETRY"] == "" { // The agent's report must survive a restart of the board, as its run does.
		box.Env["BOARD_RETRY"] = min(l.Lease, mostToolRetry).String()
	}
	options := driver.Options{
		Dir: box.WorkDir(), Model: cmp.Or(client.Value(l.won.Card.Model), l.Model), Instructions: instructions, Args: l.Args,
		Tools: []string{box.Seen(l.self), "mcp"}, ToolVariables: l.variables(),
		Sandboxed: l.sandboxed, Writable: append([]string{filepath.Join(box.WorkDir(), ".git")}, box.Writable...),
	}
	options.Servers, _ = l.personsServers(l.env)
	options.ToolVariables["BOARD_RETRY"] = box.Env["BOARD_RETRY"]
	l.memory.Recall(&options.Resume, l.conversationKey()...)

	ending, err := l.runProgram(ctx, box, options)
	for renewals := 0; errors.Is(err, errLoginRenewed) && renewals < mostRenewals; renewals++ {
		l.remark("The login was renewed meanwhile, so the agent goes on with the new one.")
		l.memory.Recall(&options.Resume, l.conversationKey()...)
		ending, err = l.runProgram(ctx, box, options)
	}
	if errors.Is(err, driver.ErrForgotten) {
		l.remark("The earlier conversation is gone, so this one starts from the brief.")
		options.Resume = ""
		ending, err = l.runProgram(ctx, box, options)
	}
	// A card for any agent may name the model of another program.
	if ending.Cause == driver.UnknownModel && l.won.Card.AnyAgent && options.Model != l.Model {
		l.remark("This agent does not know the card's model, so it uses its own.")
		options.Model, l.won.Card.Model = l.Model, nil
		ending, err = l.runProgram(ctx, box, options)
	}
	if err != nil && !errors.Is(err, errLoginRenewed) {
		return l.cannotStart(err)
	}
	if ending.Cause == driver.ContextFull {
		l.memory.Forget(l.conversationKey()...)
	}
	v := l.judgeEnding(ending)
	if ending.Cause != driver.Finished && ctx.Err() == nil {
		l.output.Step(driver.Step{Kind: driver.Note, Text: v.text})
	}
	return v
}

func (r *run) conversationKey() []string {
	return []string{"conversation", r.won.Run.Agent.Name, r.program.Executable, r.won.Card.Id}
}

// runProgram runs one process of the agent's program, from its start to its exit.
func (l launch) runProgram(ctx context.Context, box sandbox.Box, options driver.Options) (driver.Ending, error) {
	args, variables := l.driver.Command(options)
	w, err := l.start(box, args, variables)
	if err != nil {
		return driver.Ending{}, err
	}
	defer l.finish(ctx, w)
	maps.Copy(options.ToolVariables, w.Proxy) // The board may be on another machine.
	talked := make(chan struct{})
	var helpers sync.WaitGroup
	helpers.Go(func() { l.output.readDiagnostics(w.Stderr) })
	helpers.Go(func() { l.stopProgram(ctx, w, talked) })

	var ending driver.Ending
	conversation, err := l.driver.Open(ctx, w.Stdin, w.Stdout, options, l.listener())
	if err == nil {
		ending = l.takeTurns(ctx, conversation, options.Resume != "")
	} else if known, ok := errors.AsType[*driver.Ending](err); ok {
		ending, err = *known, nil
	} else if !errors.Is(err, driver.ErrForgotten) {
		ending, err = driver.Ending{Cause: driver.Exited, Words: err.Error()}, nil
	}
	close(talked)
	helpers.Wait()
	if ending.Cause == driver.Exited {
		ending.Words = fmt.Sprintf("%s %s.\n%s", l.program.Executable, w.HowItEnded(), cmp.Or(l.output.ending(), ending.Words))
	}
	if ending.Cause == driver.Credentials && ctx.Err() == nil && w.LoginRenewed() {
		return ending, errLoginRenewed
	}
	return ending, err
}

// stopProgram ends the program once the conversation is over. If ctx ends first, the driver gets part of the worker's
// grace period to interrupt the agent and read its last totals.
func (l launch) stopProgram(ctx context.Context, w *sandbox.Process, talked <-chan struct{}) {
	select {
	case <-talked:
	case <-w.Exited:
	case <-ctx.Done():
		select {
		case <-talked:
		case <-time.After(l.grace() * 3 / 4):
		}
	}
	_ = w.Stdin.Close() // It is the program's sign to exit.
	select {
	case <-w.Exited:
	case <-time.After(min(exitTime, l.grace()/2)):
	}
	w.Stop(l.grace())
}

// takeTurns gives the agent its brief, and asks once for a report if it stops without one.
func (l launch) takeTurns(ctx context.Context, conversation driver.Conversation, resumed bool) driver.Ending {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	prompt := l.brief
	if resumed {
		l.output.Step(driver.Step{Kind: driver.Note, Text: "Resuming the earlier conversation."})
		prompt = resumePrompt + prompt
	}
	pictures := l.pictures(resumed)
	opening, taken := pictures.addTo(ctx, prompt)
	taken()
	messages := l.mail.deliver(ctx, pictures, l.output.Step)
	first := conversation.Turn(ctx, opening, messages)
	if first.Cause != driver.Finished || !l.stillOpen(ctx) {
		return first
	}
	l.output.Step(driver.Step{Kind: driver.Heard, Text: askForReport})
	second := conversation.Turn(ctx, driver.Message{Text: askForReport}, messages)
	if second.Cause == driver.Finished && second.Words != first.Words {
		second.Words = first.Words + "\n" + second.Words
	}
	return second
}

// stillOpen asks the board whether the run still needs a report.
func (r *run) stillOpen(ctx context.Context) bool {
	answer, err := client.RunGet(ctx, r.own.WithToken(r.Token), r.won.Run.Id)
	return err == nil && answer.Run.Outcome == nil && !answer.Run.HandedIn
}

// judgeEnding is for a run that the agent did not report. If it did, the board keeps that report.
func (r *run) judgeEnding(ending driver.Ending) *verdict {
	program, host := r.program.Executable, client.Value(r.Claim.Host)
	words := plaintext.CutMiddle(r.output.secrets.MaskText(ending.Words), endingBytes)
	switch ending.Cause {
	case driver.Finished:
		return failure("The agent stopped without a report, though it was asked for one. Its last words:", words)
	case driver.UsageLimit:
		v := troubled(client.TroubleUsageLimit, "The account has reached a usage limit.", words)
		v.resetAt = ending.ResetAt
		return v
	case driver.Outage:
		return troubled(client.TroubleOutage, "The model's service is overloaded or out of reach.", words)
	case driver.Credentials:
		signIn := "Sign it in"
		if r.program.SignIn != "" {
			signIn = "Run `" + r.program.SignIn + "`"
		}
		return troubled(client.TroubleCredentials,
			fmt.Sprintf("%s has no credentials that work. %s on %s, or mend the key in the agent's environment.", program, signIn, host), words)
	case driver.Billing:
		return troubled(client.TroubleBilling, fmt.Sprintf("The account that %s uses cannot pay. Add credit, or raise its limit.", program), words)
	case driver.Unfit:
		return troubled(client.TroubleProgram, fmt.Sprintf("%s cannot work on %s.", program, host), words)
	case driver.ContextFull:
		return failure("The conversation grew too long for the model. The next run starts a new one.", words)
	case driver.UnknownModel:
		if model := r.won.Card.Model; model != nil {
			advice := fmt.Sprintf("%s does not know this card's model, %s. Change it with `board edit %s --model NAME`.",
				program, *model, r.won.Card.Id)
			v := failure(advice, words)
			v.fatal = true
			return v
		}
		advice := fmt.Sprintf("%s does not know the model. Mend the agent's model on %s, and start its lane again.", program, host)
		return troubled(client.TroubleProgram, advice, words)
	default:
		return failure(cmp.Or(words, program+" stopped, and gave no reason."))
	}
}

// listener takes what a driver hears to the run's output.
type listener struct {
	*output
	run *run
	// earlier is what the run's earlier processes have used.
	earlier usage.Totals
}

func (r *run) listener() listener {
	r.output.mu.Lock()
	defer r.output.mu.Unlock()
	return listener{output: r.output, run: r, earlier: r.output.meter.Totals}
}

func (l listener) Began(conversation, model string) {
	if conversation != "" {
		l.run.memory.Keep(conversation, l.run.conversationKey()...)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.meter.Model = cmp.Or(model, l.meter.Model)
}

func (l listener) Used(used driver.Usage) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.meter.Totals = usage.Totals{
		Tokens: l.earlier.Tokens + used.Tokens, Turns: l.earlier.Turns + used.Turns, Cost: l.earlier.Cost + client.Value(used.CostUSD),
		Output: l.earlier.Output + used.Output, Cached: l.earlier.Cached + used.Cached,
	}
}
