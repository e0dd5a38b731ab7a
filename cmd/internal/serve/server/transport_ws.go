package server

import (
	"bytes"
	"encoding/json"
	"sync"

	"github.com/gorilla/websocket"
)

const transportWS = "graphql-transport-ws"

// The close codes that graphql-transport-ws defines.
const (
	closeBadMessage     = 4400
	closeUnauthorized   = 4401
	closeForbidden      = 4403
	closeBadSubprotocol = 4406
	closeInitTimeout    = 4408
	closeDuplicateID    = 4409
	closeSecondInit     = 4429
)

type frame struct {
	Type    string                     `json:"type"`
	ID      string                     `json:"id,omitempty"`
	Payload map[string]json.RawMessage `json:"payload,omitempty"`
}

func (f frame) isOperationMessage() bool {
	if f.Type == "subscribe" {
		return f.ID != "" && f.Payload != nil
	}
	return f.Type == "complete" && f.ID != ""
}

// protocol checks that a connection's messages come in the order that graphql-transport-ws defines. gqlgen closes with
// one code whatever was wrong, and lets a second operation take the id of one that is running.
type protocol struct {
	mu      sync.Mutex
	begun   bool
	running map[string]bool
}

func (p *protocol) hasBegun() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.begun
}

// received checks a client's message. For a ping or pong before connection_init, it returns the message's type.
func (p *protocol) received(message []byte) (early string, violation *websocket.CloseError) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var f frame
	if json.Unmarshal(message, &f) != nil {
		f = frame{}
	}
	switch {
	case f.Type == "connection_init" && p.begun:
		return "", &websocket.CloseError{Code: closeSecondInit, Text: "Too many initialisation requests"}
	case f.Type == "connection_init":
		p.begun = true
	case f.Type == "ping" || f.Type == "pong":
		if !p.begun {
			return f.Type, nil
		}
	case !f.isOperationMessage():
		return "", &websocket.CloseError{Code: closeBadMessage, Text: "Invalid message received"}
	case !p.begun:
		return "", &websocket.CloseError{Code: closeUnauthorized, Text: "Unauthorized"}
	case f.Type == "complete":
		delete(p.running, f.ID)
	case p.running[f.ID]:
		return "", &websocket.CloseError{Code: closeDuplicateID, Text: "Subscriber for " + f.ID + " already exists"}
	default:
		p.running[f.ID] = true
	}
	return "", nil
}

// maySend is false for an error or complete message whose operation has already ended, since the protocol allows one end.
func (p *protocol) maySend(message []byte) bool {
	if bytes.HasSuffix(message, []byte(`"type":"next"}`)) { // Nearly all messages are results, and this saves decoding them.
		return true
	}
	var f struct{ Type, ID string }
	_ = json.Unmarshal(message, &f) // It was encoded a moment ago.
	if f.Type != "complete" && f.Type != "error" {
		return true
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	defer delete(p.running, f.ID)
	return p.running[f.ID]
}
