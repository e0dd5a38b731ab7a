package client

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"agentboard/store/fault"
)

// Whatever answers a report, the error has a code, and the report stays in the outbox exactly if it may yet succeed.
func FuzzAnswerToAReport(f *testing.F) {
	f.Add("Done", uint16(0), `{"data":{"cardFinish":{"card":{"id":"t_1"},"run":{"id":"1"}}}}`)
	f.Add("é\x00", uint16(0), refusal(fault.LeaseLost))
	f.Add("", uint16(303), refusal(fault.Unavailable))
	f.Add("a\"b", uint16(302), "<html>Bad Gateway</html>")
	f.Add("\xff", uint16(0), `{"data":null}`)
	f.Add("", uint16(0), `{"data":{"cardFinish":[]}}`)
	outbox := filepath.Join(f.TempDir(), "report.json")
	f.Fuzz(func(t *testing.T, result string, status uint16, answer string) {
		if len(result) > maxOutboxBytes/10 { // The board takes no larger request, and JSON may write a byte as six.
			return
		}
		var sent [][]byte
		c := InProcess(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			sent = append(sent, body)
			w.WriteHeader(http.StatusOK + int(status%400))
			_, _ = io.WriteString(w, answer)
		}))
		_, err := CardFinish(t.Context(), c.WithOutbox(outbox), CardFinishInput{Card: "t_1", Outcome: RunOutcomeDone, Result: &result})
		if refusal, ok := errors.AsType[*fault.Error](err); err != nil && (!ok || refusal.Code == "") {
			t.Fatalf("%#v has no code", err)
		}
		sent, first := nil, sent
		_ = c.Deliver(t.Context(), outbox)
		if Temporary(err) != (len(sent) == 1) || len(sent) == 1 && !bytes.Equal(sent[0], first[0]) {
			t.Fatalf("after %q met %v, the outbox gave %q", first, err, sent)
		}
		_ = os.Remove(outbox)
	})
}
