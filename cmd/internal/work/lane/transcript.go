package lane

import (
	"context"
	"slices"
	"strings"
	"time"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/plaintext"
	"agentboard/cmd/internal/work/driver"
	"agentboard/store/pgtext"
)

const (
	// The board keeps this many of a run's first and last steps, and somewhat more of each than the lane sends.
	headSteps, tailSteps = 500, 1500
	stepChars, nameChars = 7900, 150
	stepFiles            = 200
	// batchSteps and logPieceBytes bound one request.
	batchSteps = 200
	// loggedResultChars keeps tools' output from crowding the agent's words out of the log.
	loggedResultChars = 1000
)

var stepKinds = map[driver.StepKind]client.StepKind{
	driver.Said: client.StepKindSaid, driver.ToolCall: client.StepKindToolCall, driver.ToolResult: client.StepKindToolResult,
	driver.FilesChanged: client.StepKindFilesChanged, driver.Heard: client.StepKindHeard, driver.Note: client.StepKindNote,
}

// transcript holds the steps that the board lacks and would keep.
type transcript struct {
	count  int
	unsent []client.StepInput
	// sentModel is the model that the board was told of. Only the uploader uses it.
	sentModel string
}

func (t *transcript) add(step client.StepInput) {
	t.count++
	step.Number = t.count
	t.unsent = append(t.unsent, step)
	if at := len(t.unsent) - tailSteps - 1; at >= 0 && t.unsent[at].Number > headSteps {
		t.unsent = slices.Delete(t.unsent, at, at+1)
	}
}

// batch is the first of the unsent steps that fit in a request.
func (t *transcript) batch() []client.StepInput {
	size := 0
	for i, step := range t.unsent {
		size += len(client.Value(step.Text)) + len(strings.Join(step.Files, ""))
		if i == batchSteps || i > 0 && size > logPieceBytes {
			return slices.Clone(t.unsent[:i])
		}
	}
	return slices.Clone(t.unsent)
}

// Step adds a step to the transcript, and in plain words to the log.
func (o *output) Step(step driver.Step) {
	fit := func(text string, chars int) string {
		return plaintext.CutMiddle(pgtext.Clean(o.secrets.MaskText(text)), chars)
	}
	step.Text = fit(step.Text, stepChars)
	step.Tool = fit(step.Tool, nameChars)
	step.Call = fit(step.Call, nameChars)
	step.Files = slices.Clone(step.Files[:min(len(step.Files), stepFiles)])
	for i, path := range step.Files {
		step.Files[i] = fit(path, 2*nameChars)
	}

	o.mu.Lock()
	defer o.mu.Unlock()
	if step.Kind != driver.Note && step.Kind != driver.Heard { // Neither a retry nor a comment is the agent's doing.
		o.lastLife = time.Now()
	}
	o.addToLog([]byte(inWords(step)))
	o.transcript.add(client.StepInput{
		Kind: stepKinds[step.Kind], Text: &step.Text, Tool: client.Optional(step.Tool), Call: client.Optional(step.Call),
		Failed: client.Optional(step.Failed), Files: step.Files,
	})
}

func inWords(step driver.Step) string {
	text := strings.TrimSpace(step.Text)
	switch step.Kind {
	case driver.ToolCall:
		return "→ " + step.Tool + ": " + strings.ReplaceAll(text, "\n", "\n  ") + "\n"
	case driver.ToolResult:
		if step.Failed {
			text = "Failed: " + text
		} else if text == "" {
			return ""
		}
		return "    " + strings.ReplaceAll(plaintext.CutMiddle(text, loggedResultChars), "\n", "\n    ") + "\n"
	case driver.FilesChanged:
		return "Changed " + strings.Join(step.Files, ", ") + "\n"
	case driver.Heard:
		return "← " + text + "\n"
	case driver.Note:
		return "[" + text + "]\n"
	default:
		return text + "\n"
	}
}

// uploadSteps sends the steps that the board lacks, and the model if it has changed.
func (r *run) uploadSteps(ctx context.Context) error {
	for out := r.output; ; {
		out.mu.Lock()
		steps, model := out.transcript.batch(), out.meter.Model
		out.mu.Unlock()
		if len(steps) == 0 && model == out.transcript.sentModel {
			return nil
		}
		if err := r.appendLog(ctx, client.RunLogAppendInput{Run: r.won.Run.Id, Steps: steps, Model: client.Optional(model)}); err != nil {
			return err
		}
		out.mu.Lock()
		out.transcript.sentModel = model
		out.transcript.unsent = slices.DeleteFunc(out.transcript.unsent, func(step client.StepInput) bool {
			return len(steps) > 0 && step.Number <= steps[len(steps)-1].Number
		})
		out.mu.Unlock()
	}
}
