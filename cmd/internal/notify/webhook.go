package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

// webhook posts JSON, as Standard Webhooks describes.
type webhook struct {
	address string
	signer  *standardwebhooks.Webhook
}

func newWebhook(address *url.URL, secret string) (w webhook, err error) {
	w.address = address.String()
	if secret == "" {
		return w, nil
	} else if w.signer, err = standardwebhooks.NewWebhook(secret); err != nil {
		return w, errors.New(`its secret must be whsec_ and then base64, as from: echo "whsec_$(openssl rand -base64 32)"`)
	}
	return w, nil
}

// A redirect would turn the POST into a GET, whose success would hide that nothing arrived.
var unredirected = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// aboutTheMessage are the answers that find fault with one message, and say nothing of the next.
var aboutTheMessage = []int{http.StatusBadRequest, http.StatusConflict, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity}

func (w webhook) send(ctx context.Context, m message) error {
	m.Text = escapeMentions(m.Text) // Chat services post this field of any JSON.
	body, err := json.Marshal(m)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, w.address, bytes.NewReader(body))
	if err != nil {
		return err
	}
	now := time.Now()
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set(standardwebhooks.HeaderWebhookID, m.ID)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	if w.signer != nil {
		signature, err := w.signer.Sign(m.ID, now, body)
		if err != nil {
			return err
		}
		request.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	}
	response, err := unredirected.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 == 2 {
		return nil
	}
	err = fmt.Errorf("it answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	if slices.Contains(aboutTheMessage, response.StatusCode) {
		return refusedError{err}
	}
	return err
}
