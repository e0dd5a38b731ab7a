package model

import (
	"context"
	"io"
	"sync/atomic"

	"github.com/99designs/gqlgen/graphql"
)

// Room is how many more bytes of text and JSON one answer may hold. Past that they are left out, and Exceeded is called once.
type Room struct {
	Left     atomic.Int64
	Exceeded func()
}

type roomKey struct{}

// WithRoom bounds the answer that is written under ctx.
func WithRoom(ctx context.Context, room *Room) context.Context {
	return context.WithValue(ctx, roomKey{}, room)
}

func fits(ctx context.Context, bytes int) bool {
	room, ok := ctx.Value(roomKey{}).(*Room)
	if !ok {
		return true
	}
	left := room.Left.Add(-int64(bytes))
	if left < 0 && left+int64(bytes) >= 0 {
		room.Exceeded()
	}
	return left >= 0
}

// MarshalString is gqlgen's own, within the answer's Room.
func MarshalString(text string) graphql.ContextMarshaler {
	return graphql.ContextWriterFunc(func(ctx context.Context, w io.Writer) error {
		if !fits(ctx, len(text)) {
			text = ""
		}
		graphql.MarshalString(text).MarshalGQL(w)
		return nil
	})
}

// UnmarshalString is gqlgen's own.
func UnmarshalString(_ context.Context, value any) (string, error) {
	return graphql.UnmarshalString(value)
}
