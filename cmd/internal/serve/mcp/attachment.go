package mcp

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"unicode/utf8"

	"agentboard/cmd/internal/client"
	"agentboard/store/fault"
)

// No tool takes a path: over HTTP it would name a file of the server's.
func init() {
	register("attachment_create", "Put a small file on a card. For a large one, run: board attach CARD FILE", extra, createAttachment)
	register("attachment_read", "Read a text file from a card. card_show lists their ids.", reads|extra, readAttachment)
	mutation("attachment_delete", "Delete a file that you attached.", client.AttachmentDelete)
}

func createAttachment(ctx context.Context, c *client.Client, args struct {
	Card    string `json:"card"`
	Name    string `json:"name"`
	Content string `json:"content"`
	Base64  *bool  `json:"base64" jsonschema:"The content is in base 64"`
}) (_ string, err error) {
	content := []byte(args.Content)
	if client.Value(args.Base64) {
		if content, err = base64.StdEncoding.DecodeString(args.Content); err != nil {
			return "", fault.New(fault.Invalid, "content is not in base 64: %v", err)
		}
	}
	return asJSON(client.Attach(ctx, c, args.Card, args.Name, content, nil))
}

func readAttachment(ctx context.Context, c *client.Client, args struct {
	ID     string `json:"id"`
	Offset *int   `json:"offset" jsonschema:"In bytes"`
}) (string, error) {
	answer, err := client.AttachmentGet(ctx, c, args.ID)
	if err != nil {
		return "", err
	}
	content, err := client.Download(ctx, c, answer.Attachment)
	if err != nil {
		return "", err
	}
	if !utf8.Valid(content) || bytes.IndexByte(content, 0) >= 0 {
		return "", fault.New(fault.Invalid, "%s is not UTF-8 text; save it with: board attachment get %s", answer.Attachment.Name, args.ID)
	}
	start := min(max(client.Value(args.Offset), 0), len(content))
	end := min(start+pageBytes, len(content))
	for end < len(content) && !utf8.RuneStart(content[end]) {
		end++
	}
	if end < len(content) {
		return fmt.Sprintf("%s\nThere is more. For the next part, call again with offset %d.", content[start:end], end), nil
	}
	return string(content[start:]), nil
}
