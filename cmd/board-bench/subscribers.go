package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gorilla/websocket"
	"golang.org/x/sync/errgroup"
)

const (
	changesPerSecond = 20
	changes          = 15 * changesPerSecond
)

type fanOut struct {
	delays                    []time.Duration
	missed, perChange, memory float64
}

// subscribers has one card commented on 20 times a second, first in sight of one subscriber and then of 1,000.
func (b *bench) subscribers(ctx context.Context) (err error) {
	tokens := make([]string, 200)
	for i := range tokens {
		if tokens[i], err = b.large.token(ctx, fmt.Sprint("agent", i)); err != nil {
			return err
		}
	}
	one, err := b.large.fanOut(ctx, tokens[:1])
	if err != nil {
		return err
	}
	many, err := b.large.fanOut(ctx, slices.Repeat(tokens, 5))
	if err != nil {
		return err
	}
	const name = "1,000 subscribers, 20 changes a second: "
	b.atMost(name+"events missed", fmt.Sprintf("%d delivered", len(many.delays)), many.missed, 0, "")
	b.atMost(name+"transactions per change ÷ one subscriber's", fmt.Sprintf("%.2f, %.2f", many.perChange, one.perChange),
		many.perChange/one.perChange, 1.1, "×")
	b.atMost(name+"p99 from request to delivery", fmt.Sprintf("median %.0f ms", median(many.delays)), percentile(many.delays, 0.99), 250, " ms")
	b.atMost(name+"the server's memory", "", many.memory, 250, " MB")
	return nil
}

func (b *board) fanOut(ctx context.Context, tokens []string) (result fanOut, err error) {
	card, err := b.create(ctx, "owner", 3)
	if err != nil {
		return result, err
	}
	var start struct{ Cursor string }
	if err := b.graphql(ctx, b.owner, `{ cursor }`, nil, &start); err != nil {
		return result, err
	}
	delays := make([][]time.Duration, len(tokens))
	var readers errgroup.Group
	for i, token := range tokens {
		socket, err := b.subscribe(ctx, token, start.Cursor)
		if err != nil {
			return result, err
		}
		defer socket.Close()
		readers.Go(func() (err error) {
			delays[i], err = receive(socket)
			return err
		})
	}
	time.Sleep(2 * time.Second) // for the last of them to be in place

	transactions, err := b.transactionsDuring(ctx, func() error {
		began := time.Now()
		for i := range changes {
			time.Sleep(time.Until(began.Add(time.Duration(i) * time.Second / changesPerSecond)))
			if err := b.graphql(ctx, b.owner, `mutation ($card: ID!, $at: String!) { cardComment(input: {card: $card, body: $at}) { __typename } }`,
				variables{"card": card, "at": strconv.FormatInt(time.Now().UnixNano(), 10)}, nil); err != nil {
				return err
			}
		}
		return readers.Wait()
	})
	if err != nil {
		return result, err
	}
	result.delays, result.perChange = slices.Concat(delays...), transactions/changes
	result.missed = float64(changes*len(tokens) - len(result.delays))
	_, result.memory, err = b.usage(ctx)
	return result, err
}

func (b *board) subscribe(ctx context.Context, token, since string) (*websocket.Conn, error) {
	dialer := websocket.Dialer{Subprotocols: []string{"graphql-transport-ws"}}
	socket, _, err := dialer.DialContext(ctx, strings.Replace(b.url, "http", "ws", 1)+"/graphql", nil) //nolint:bodyclose // it is the socket
	if err != nil {
		return nil, err
	}
	if err := socket.WriteJSON(variables{"type": "connection_init", "payload": variables{"Authorization": "Bearer " + token}}); err != nil {
		return nil, err
	}
	if _, _, err := socket.ReadMessage(); err != nil {
		return nil, err
	}
	return socket, socket.WriteJSON(variables{"type": "subscribe", "id": "1", "payload": variables{
		"query":     `subscription ($since: String) { cardChanged(since: $since) { cursor kind payload card { id title status assignee { name } } } }`,
		"variables": variables{"since": since},
	}})
}

// receive returns the delay of each comment that arrived, in order and once, before the time ran out.
func receive(socket *websocket.Conn) (delays []time.Duration, err error) {
	if err := socket.SetReadDeadline(time.Now().Add(time.Minute)); err != nil {
		return nil, err
	}
	var last int64
	for len(delays) < changes {
		var message struct {
			Type    string
			Payload struct {
				Data struct {
					CardChanged struct{ Payload struct{ Excerpt string } }
				}
			}
		}
		if socket.ReadJSON(&message) != nil {
			break // what did not arrive is counted as missed
		}
		if message.Type == "ping" {
			err = socket.WriteJSON(variables{"type": "pong"})
		} else if sent, _ := strconv.ParseInt(message.Payload.Data.CardChanged.Payload.Excerpt, 10, 64); sent > last {
			last, delays = sent, append(delays, time.Since(time.Unix(0, sent)))
		}
	}
	return delays, err
}
