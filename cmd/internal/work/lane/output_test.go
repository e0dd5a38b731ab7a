package lane

import (
	"strings"
	"testing"
	"testing/iotest"
	"time"
	"unicode/utf8"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/work/driver/usage"
)

func TestACharacterThatArrivesInPiecesStaysWhole(t *testing.T) {
	out := newOutput("", usage.Memory{})
	out.read(iotest.OneByteReader(strings.NewReader("é🎉\x00\xffz\xf0\x9f")), true)
	if got := out.log.unsent(); len(got) != 1 || got[0].text != "é🎉\uFFFD\uFFFDz\uFFFD" {
		t.Errorf("the log is %+v", got)
	}
}

func TestEachPieceOfALogLiesAtItsOffset(t *testing.T) {
	const kept = logHeadBytes + logTailBytes
	for _, size := range []int{10, logHeadBytes + 1, kept - 3, kept, kept + 3, 3 * kept} {
		text, log := "a"+strings.Repeat("日", size/3), newSpool()
		log.add([]byte(text))
		sent, end := 0, int64(0)
		for _, p := range log.unsent() {
			if p.offset < end || text[p.offset:p.end()] != p.text || !utf8.ValidString(p.text) || len(p.text) > logPieceBytes {
				t.Fatalf("of %d bytes, the piece at %d is wrong", len(text), p.offset)
			}
			sent, end = sent+len(p.text), p.end()
		}
		if end != int64(len(text)) || sent > kept || sent < min(len(text), kept-2*utf8.UTFMax) {
			t.Errorf("of %d bytes, %d are sent, up to %d", len(text), sent, end)
		}
	}
}

func TestALeaseIsJudgedWithoutComparingWallClocks(t *testing.T) {
	for _, skew := range []time.Duration{-48 * time.Hour, 48 * time.Hour} {
		now := time.Now()
		board := now.Round(0).Add(skew)
		run := client.Run{ClaimedAt: board, LeaseUntil: new(board.Add(time.Hour))}
		l := newLease(&claim{Claim: &client.Claim{Run: run}, asked: now, answered: now}, time.Hour)
		if l.left().Round(time.Hour) != time.Hour || l.boardNow().Sub(board).Round(time.Hour) != 0 {
			t.Errorf("with a board %s ahead, %s is left and its time is %s", skew, l.left(), l.boardNow())
		}
	}
}
