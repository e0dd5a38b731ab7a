package notify_test

import (
	"context"
	"fmt"
	"io"
	"mime/quotedprintable"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/emersion/go-smtp"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/notify"
	"agentboard/cmd/internal/testkit/servertest"
	"agentboard/store/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func until(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting for %s", what)
		}
	}
}

type letter struct {
	header http.Header
	body   string
}

// pile is what a stand-in has been sent, or a notifier has said.
type pile struct {
	mu      sync.Mutex
	letters []letter
}

func (p *pile) add(l letter) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.letters = append(p.letters, l)
}

func (p *pile) with(text string) []letter {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(p.letters), func(l letter) bool { return !strings.Contains(l.body, text) })
}

func (p *pile) await(t *testing.T, text string) letter {
	t.Helper()
	until(t, text, func() bool { return len(p.with(text)) > 0 })
	return p.with(text)[0]
}

// standIn is an HTTP receiver.
type standIn struct {
	host         string
	got, refused pile
	down         atomic.Bool
}

func newStandIn(t *testing.T) *standIn {
	t.Helper()
	s := &standIn{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if strings.Contains(string(body), "Unwelcome") {
			s.refused.add(letter{r.Header, string(body)})
			http.Error(w, "{}", http.StatusBadRequest)
			return
		} else if s.down.Load() {
			s.refused.add(letter{r.Header, string(body)})
			http.Error(w, fmt.Sprintf(`{"error": "no topic %s"}`, r.URL.Path), http.StatusServiceUnavailable)
			return
		}
		s.got.add(letter{r.Header, string(body)})
		_, _ = io.WriteString(w, "{}")
	}))
	t.Cleanup(server.Close)
	s.host = server.Listener.Addr().String()
	return s
}

func (s *standIn) asNtfy() notify.Address {
	return notify.Address{URL: "ntfy://" + s.host + "/secret-topic?scheme=http"}
}

type mailbox struct{ pile }

func (*mailbox) Reset()                               {}
func (*mailbox) Logout() error                        { return nil }
func (*mailbox) Mail(string, *smtp.MailOptions) error { return nil }
func (*mailbox) Rcpt(string, *smtp.RcptOptions) error { return nil }
func (m *mailbox) Data(r io.Reader) error {
	body, err := io.ReadAll(r)
	m.add(letter{body: string(body)})
	return err
}

type site struct {
	*servertest.Server
	t     *testing.T
	board *client.Client
	said  pile
}

func newSite(t *testing.T) *site {
	t.Helper()
	t.Parallel()
	s := servertest.Start(t)
	return &site{Server: s, t: t, board: client.New(s.URL, s.OwnerToken)}
}

func (s *site) notify(addresses ...notify.Address) (stop func()) {
	s.t.Helper()
	return s.start("sending what", addresses...)
}

// start returns once the notifier has said these words of each address.
func (s *site) start(words string, addresses ...notify.Address) (stop func()) {
	s.t.Helper()
	receivers, err := notify.OpenAll(addresses, func(string) string { return secret })
	must(s.t, err)
	started := len(s.said.with(words))
	n := notify.Notifier{Board: s.board, Receivers: receivers, Say: func(format string, args ...any) { s.said.add(letter{body: fmt.Sprintf(format, args...)}) }}
	must(s.t, n.Locate(s.t.Context()))
	ctx, cancel := context.WithCancel(s.t.Context())
	ended := make(chan error)
	go func() { ended <- n.Run(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		must(s.t, <-ended)
	})
	s.t.Cleanup(stop)
	until(s.t, "the start", func() bool { return len(s.said.with(words)) == started+len(addresses) })
	return stop
}

// hold makes cards that wait for approval, all at one moment.
func (s *site) hold(title string, cards int) {
	s.t.Helper()
	storetest.Exec(s.t, s.DatabaseURL,
		`SELECT board_card_create(title => $2, status => 'blocked') FROM set_config('org.token', $1, true), generate_series(1, $3::int)`, s.OwnerToken, title, cards)
}

func (s *site) receivers() string {
	s.t.Helper()
	answer, err := client.ReceiverList(s.t.Context(), s.board)
	must(s.t, err)
	var text string
	for _, r := range answer.Receivers {
		text += fmt.Sprintln(r.Name, string(r.Place), client.Value(r.Problem))
	}
	return text
}

const secret = "whsec_bm90IGEgcmVhbCBzZWNyZXQsIGJ1dCBsb25nIGVub3VnaA=="

func TestNtfyAndMailGetALineThatPingsNobodyAndFiftyBecomeOne(t *testing.T) {
	s, ntfy, mail := newSite(t), newStandIn(t), &mailbox{}
	listener, err := (&net.ListenConfig{}).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	post := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return mail, nil }))
	go func() { _ = post.Serve(listener) }()
	defer post.Close()
	s.notify(ntfy.asNtfy(), notify.Address{URL: "smtp://" + listener.Addr().String() + "/?from=board@example.com&to=me@example.com&auth=none&starttls=no"})

	s.hold("Tell @everyone <!channel> [here](//example.com) of the café", 1)
	rang, mailed := ntfy.got.await(t, "To approve: Tell"), mail.await(t, "To approve: Tell")
	decoded, _ := io.ReadAll(quotedprintable.NewReader(strings.NewReader(mailed.body)))
	for _, live := range []string{"@everyone", "<!channel", "](//"} {
		if strings.Contains(rang.body+mailed.body+string(decoded), live) {
			t.Errorf("%s is live in %q", live, rang.body)
		}
	}
	if link := s.URL + "/inbox?item=approval%3At_"; !strings.HasPrefix(rang.header.Get("Click"), link) || !strings.Contains(rang.body, link) {
		t.Errorf("the message leads to %q", rang.header.Get("Click"))
	}
	if !strings.Contains(mailed.body, "Subject: Board: to approve") {
		t.Errorf("the mail is %q", mailed.body)
	}

	s.hold("One of many", 50)
	ntfy.got.await(t, "50 things need you")
	s.hold("The last", 1)
	ntfy.got.await(t, "The last")
	if all := ntfy.got.with(""); len(all) != 3 {
		t.Errorf("the phone rang %d times", len(all))
	}
}

func TestAWebhookIsSignedAndMissesNothingThroughAnOutageAndARestart(t *testing.T) {
	s, hook := newSite(t), newStandIn(t)
	address := notify.Address{URL: "http://" + hook.host + "/hook", Secret: "${HOOK_SECRET}", Events: []string{"inbox", "Created"}}
	stop := s.notify(address)
	s.hold("First", 1)
	until(t, "both messages", func() bool { return len(hook.got.with("First")) == 2 })
	hook.down.Store(true)
	s.hold("Second", 1)
	until(t, "both to be refused", func() bool {
		return len(hook.refused.with("inbox.approval")) > 0 && len(hook.refused.with("event.created")) > 0 && strings.Contains(s.receivers(), "503")
	})
	stop()
	s.hold("Third", 1)
	hook.down.Store(false)
	s.notify(address)
	until(t, "the rest", func() bool { return len(hook.got.with("Third")) == 2 })

	verifier, err := standardwebhooks.NewWebhook(secret)
	must(t, err)
	ids := map[string]bool{}
	for _, l := range hook.got.with("") {
		must(t, verifier.Verify([]byte(l.body), l.header))
		ids[l.header.Get("Webhook-Id")] = true
	}
	if all := hook.got.with(""); len(all) != 6 || len(ids) != 6 {
		t.Errorf("%d messages came, with %d ids", len(all), len(ids))
	}
	for _, l := range hook.refused.with("") {
		if !ids[l.header.Get("Webhook-Id")] {
			t.Errorf("%s came again under another id", l.header.Get("Webhook-Id"))
		}
	}
}

func TestADeadReceiverDelaysNoOtherAndNeverGetsWhatWasDealtWith(t *testing.T) {
	s, dead, live := newSite(t), newStandIn(t), newStandIn(t)
	dead.down.Store(true)
	s.notify(dead.asNtfy(), live.asNtfy())
	s.hold("Dealt with", 1)
	live.got.await(t, "Dealt with")
	until(t, "the board to know", func() bool { return strings.Contains(s.receivers(), "no topic") })
	if told := fmt.Sprint(s.receivers(), s.said.with(""), s.Logs()); strings.Contains(told, "secret-topic") {
		t.Errorf("the address has strayed: %s", told)
	}

	storetest.Exec(t, s.DatabaseURL, `SELECT board_card_move(id, 'ready') FROM set_config('org.token', $1, true), cards`, s.OwnerToken)
	s.hold("Still waiting", 1)
	dead.refused.await(t, "Still waiting")
	dead.down.Store(false)
	dead.got.await(t, "Still waiting")
	if len(dead.got.with("Dealt with")) > 0 {
		t.Error("it got an item that had been dealt with")
	}
	until(t, "the board to know", func() bool { return !strings.Contains(s.receivers(), "no topic") })
}

func TestAMessageThatIsAlwaysRefusedHoldsNoOtherBack(t *testing.T) {
	s, hook, ntfy := newSite(t), newStandIn(t), newStandIn(t)
	s.notify(notify.Address{URL: "http://" + hook.host, Events: []string{"inbox", "created"}}, ntfy.asNtfy())
	s.hold("Unwelcome", 3)
	hook.refused.await(t, "Unwelcome")
	s.hold("Fine", 30)
	s.hold("Unwelcome too", 1)
	s.hold("Fine as well", 30)
	until(t, "every other item and event", func() bool { return len(hook.got.with("Fine")) == 120 })
	ntfy.got.await(t, "things need you")
	until(t, "the refused events to be kept", func() bool {
		return strings.Contains(s.receivers(), `"refused"`) && strings.Contains(s.receivers(), "400")
	})
}

func TestManyRefusedMessagesAreOfferedOnceOrTwiceBeforeTheNextComes(t *testing.T) {
	s, hook := newSite(t), newStandIn(t)
	s.hold("Unwelcome", 20)
	s.notify(notify.Address{URL: "http://" + hook.host})
	until(t, "all to be refused", func() bool { return len(hook.refused.with("Unwelcome")) >= 20 })
	s.hold("Fine", 1)
	hook.got.await(t, "Fine")
	if tries := len(hook.refused.with("Unwelcome")); tries > 40 {
		t.Errorf("20 messages were tried %d times", tries)
	}
}

func TestARefusedDigestIsToldOfAndHoldsNothingBack(t *testing.T) {
	s, ntfy := newSite(t), newStandIn(t)
	address := ntfy.asNtfy()
	address.Digest = "07:30"
	s.notify(address)()
	storetest.Exec(t, s.DatabaseURL, `UPDATE board_private.receivers SET place = place || jsonb_build_object('digest', now() - interval '3 days')`)
	_, err := client.CardCreate(t.Context(), s.board, client.CardCreateInput{Title: "Unwelcome", Assignee: new("owner")})
	must(t, err)
	s.notify(address)
	s.said.await(t, "did not get through")
	s.hold("Later", 1)
	ntfy.got.await(t, "To approve: Later")
	if tries := len(ntfy.refused.with("Unwelcome")); tries != 1 {
		t.Errorf("the digest was tried %d times", tries)
	}
}

func TestOfTwoNotifiersOneSendsAndTheOtherTakesOver(t *testing.T) {
	s, hook := newSite(t), newStandIn(t)
	address := notify.Address{URL: "http://" + hook.host}
	stop := s.notify(address)
	s.start("another notifier", address)
	s.hold("First", 1)
	until(t, "its place to be saved", func() bool { return strings.Contains(s.receivers(), "approval:") })
	stop()
	s.hold("Second", 1)
	hook.got.await(t, "Second")
	if all := hook.got.with(""); len(all) != 2 {
		t.Errorf("%d messages came", len(all))
	}
}

func TestOneDigestComesHoweverManyDaysWereMissed(t *testing.T) {
	s, ntfy := newSite(t), newStandIn(t)
	address := ntfy.asNtfy()
	address.Digest, address.Zone = time.Now().UTC().Add(12*time.Hour).Format("15:04"), "UTC"
	s.notify(address)()
	storetest.Exec(t, s.DatabaseURL, `UPDATE board_private.receivers SET place = place || jsonb_build_object('digest', now() - interval '3 days')`)
	card, err := client.CardCreate(t.Context(), s.board, client.CardCreateInput{Title: "Tomorrow's", Assignee: new("owner")})
	must(t, err)
	s.notify(address)
	ntfy.got.await(t, s.URL+"/cards/"+card.CardCreate.Card.Id)
	s.hold("Later", 1)
	ntfy.got.await(t, "To approve: Later")
	if digests := ntfy.got.with("/digest?since="); len(digests) != 1 {
		t.Errorf("%d digests came", len(digests))
	}
}

func TestABadAddressIsRefusedWithItsCauseAndNotRepeated(t *testing.T) {
	for want, address := range map[string]notify.Address{
		"not a URL": {URL: "ntfy.sh/hunter2"}, "percent-encoded": {URL: "smtp://me:hunter2%@host"}, "there are http, https, bark": {URL: "pigeon://hunter2"},
		"telegram does not take it": {URL: "telegram://hunter2@telegram?chats=1"}, "smtp does not take it: ": {URL: "smtp://me:hunter2@localhost"},
		"whsec_": {URL: "https://example.com", Secret: "hunter2!"}, "only an http": {URL: "ntfy://localhost/hunter2", Events: []string{"created"}},
		"PHONE is not set": {URL: "${PHONE}"}, "time of day": {URL: "ntfy://localhost/hunter2", Digest: "25:00"},
	} {
		_, err := notify.OpenAll([]notify.Address{address}, func(string) string { return "" })
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
