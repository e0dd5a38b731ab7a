package client

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"agentboard/graph/model"
	"agentboard/store/fault"
)

// transferTimeout is how long a file may take, as on the server.
const transferTimeout = 10 * time.Minute

// Attach puts a file on a card. With no key it makes one, so that a repeat cannot attach the file twice.
func Attach(ctx context.Context, c *Client, card, name string, content []byte, key *string) (*Attachment, error) {
	path := model.AttachmentsPath + "?" + url.Values{"card": {card}, "name": {name}}.Encode()
	header := http.Header{"Content-Type": {"application/octet-stream"}, "Idempotency-Key": {cmp.Or(Value(key), rand.Text())}}
	body, err := c.transfer(ctx, http.MethodPost, path, header, content)
	if err != nil {
		return nil, err
	}
	var stored struct {
		ID json.Number `json:"id"`
	}
	if err := json.Unmarshal(body, &stored); err != nil {
		return nil, fault.New(fault.Internal, "the board's answer cannot be read: %v", err)
	}
	answer, err := AttachmentGet(ctx, c, stored.ID.String())
	return answer.Attachment, err
}

// Upload sends a file for a later write to name by that id.
func Upload(ctx context.Context, c *Client, id, name string, content []byte) error {
	path := model.UploadsPath + "?" + url.Values{"id": {id}, "name": {name}}.Encode()
	_, err := c.transfer(ctx, http.MethodPost, path, http.Header{"Content-Type": {"application/octet-stream"}}, content)
	return err
}

// Download returns an attachment's content, checked against its hash.
func Download(ctx context.Context, c *Client, attachment *Attachment) ([]byte, error) {
	content, err := c.transfer(ctx, http.MethodGet, attachment.Path, http.Header{}, nil)
	if err == nil && fmt.Sprintf("%x", sha256.Sum256(content)) != attachment.Sha256 {
		return nil, fault.New(fault.Unavailable, "attachment %s did not arrive whole; try again", attachment.Id)
	}
	return content, err
}

// transfer sends a repeatable request to the routes for files, and returns the body of its answer.
func (c *Client) transfer(ctx context.Context, method, path string, header http.Header, content []byte) (body []byte, err error) {
	err = c.repeat(ctx, true, func() error {
		ctx, cancel := context.WithTimeout(ctx, transferTimeout)
		defer cancel()
		request, err := http.NewRequestWithContext(ctx, method, cmp.Or(c.url, inProcessURL)+path, bytes.NewReader(content))
		if err != nil {
			return fault.New(fault.Invalid, "%q is not a server's address: %v", c.url, err)
		}
		request.Header = header
		var response *http.Response
		if response, body, err = c.send(request); err != nil || response.StatusCode < http.StatusMultipleChoices { //nolint:bodyclose // send closes it.
			return err
		}
		var refusal struct {
			Error *fault.Error `json:"error"`
		}
		if json.Unmarshal(body, &refusal) != nil || refusal.Error == nil {
			return c.notGraphQL(response)
		}
		return refusal.Error
	})
	return body, err
}
