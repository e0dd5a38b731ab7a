package lane_test

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/png"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"agentboard/cmd/internal/testkit/agenttest"
)

// drawing writes a blank PNG of that width, by which a test knows it again.
func (b *rig) drawing(name string, width int) string {
	var file bytes.Buffer
	b.check(png.Encode(&file, image.NewGray(image.Rect(0, 0, width, 10))))
	b.write(name, file.String())
	return filepath.Join(b.dir, name)
}

// wantWidths checks the images that the model has had in its conversation.
func (b *agentRig) wantWidths(want ...int) {
	b.t.Helper()
	var widths []int
	for text := range strings.Lines(b.heard()) {
		content, _ := base64.StdEncoding.DecodeString(text[strings.LastIndex(text, ",")+1:])
		if size, _, err := image.DecodeConfig(bytes.NewReader(content)); err == nil {
			widths = append(widths, size.Width)
		}
	}
	if !slices.Equal(widths, want) {
		b.t.Errorf("the model got images of the widths %v, want %v", widths, want)
	}
}

func TestTheModelGetsEachPictureAsAnImageAndOnce(t *testing.T) {
	eachDriver(t, func(b *agentRig) {
		b.write("broken.png", "It is only called a picture.")
		goal := b.create("The whole", "--park", "--attach", b.drawing("whole.png", 31))
		card := b.create("Work", "--parent", goal, "--attach", b.drawing("first.PNG", 32), "--attach", filepath.Join(b.dir, "broken.png"))
		b.api.Script(card, waitInTool, reply{Shell: "board finish --partial Half"}, reply{Say: "Resting."}, agenttest.Complete("Done."))
		lane := b.drive("--once")
		b.untilInTool()
		b.wantWidths(32, 31)
		b.wantText("the brief", b.heard(), `"first.PNG" (attachment`, `The picture "broken.png" (attachment`)

		b.board("comment", card, "Like this", "--attach", b.drawing("second.png", 33))
		b.until("the comment is handed over", func() bool { return strings.Contains(b.log(b.runs(card)[0]).Text, "← owner: Like this") })
		b.write("project/go", "")
		lane.wantExit(0)
		b.wantWidths(32, 31, 33)

		b.board("attach", card, b.drawing("third.png", 34))
		b.driveOnce()
		b.wantWidths(32, 31, 33, 34)
	}, "acp")
}
