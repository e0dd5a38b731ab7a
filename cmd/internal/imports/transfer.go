package imports

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	"agentboard/cmd/internal/client"
	"agentboard/store/fault"
)

const (
	// partSize fits a request even if JSON's escapes double it.
	partSize       = 480 << 10
	discardTimeout = 5 * time.Second
)

// Send imports the file, with the input's board, repo and dry run. progress hears how many bytes were sent; once that is
// all of them, the board is writing.
func (f *File) Send(
	ctx context.Context, c *client.Client, input client.ImportCommitInput, progress func(sent, total int64),
) (*client.ImportReport, error) {
	input.Transfer = rand.Text()
	err := f.upload(ctx, c, &input, progress)
	if err != nil {
		discard(ctx, c, input.Transfer)
		return nil, err
	}
	answer, err := client.ImportCommit(ctx, c, input)
	if err != nil {
		discard(ctx, c, input.Transfer)
		return nil, f.locate(err)
	}
	return &answer.ImportCommit, nil
}

func (f *File) upload(ctx context.Context, c *client.Client, input *client.ImportCommitInput, progress func(sent, total int64)) error {
	file, err := f.Open()
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	in := bufio.NewReaderSize(file, partSize+1)
	for sent := int64(0); sent < info.Size(); input.Parts++ {
		ahead, err := in.Peek(partSize + 1)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		size := min(len(ahead), partSize)
		for size < len(ahead) && !utf8.RuneStart(ahead[size]) {
			size--
		}
		part := client.ImportAppendInput{Transfer: input.Transfer, Part: input.Parts, Text: string(ahead[:size])}
		if _, err := client.ImportAppend(ctx, c, part); err != nil {
			return err
		}
		_, _ = in.Discard(size) // These were just seen.
		sent += int64(size)
		progress(sent, info.Size())
	}
	return nil
}

// locate names the source in the board's refusal of an export.
func (f *File) locate(err error) error {
	if f.Name == "" || !fault.Is(err, fault.Invalid) {
		return err
	}
	if placed, ok := strings.CutPrefix(err.Error(), "line "); ok {
		return fault.New(fault.Invalid, "%s:%s", f.Name, placed)
	}
	return refusal(f.Name, err)
}

// Download writes an export of one board, or with nil of all.
func Download(ctx context.Context, c *client.Client, board *string, w io.Writer) error {
	answer, err := client.ExportCreate(ctx, c, client.ExportCreateInput{Board: board})
	if err != nil {
		return err
	}
	export := answer.ExportCreate
	defer discard(ctx, c, export.Transfer)
	for number := range export.Parts {
		part, err := client.ExportPart(ctx, c, export.Transfer, number)
		if err != nil {
			return err
		}
		if _, err := io.WriteString(w, part.ExportPart); err != nil {
			return err
		}
	}
	return nil
}

// discard frees a transfer's parts, even after Ctrl-C. If it fails, the board drops them within a day.
func discard(ctx context.Context, c *client.Client, transfer string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), discardTimeout)
	defer cancel()
	_, _ = client.TransferDiscard(ctx, c.WithRetry(0, nil), client.TransferDiscardInput{Transfer: transfer})
}
