package server_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/pquerna/otp/totp"

	"agentboard/cmd/internal/serve/server"
	"agentboard/cmd/internal/testkit/servertest"
	"agentboard/store/storetest"
)

const password = "correct horse battery"

func (c client) loginLink(member string) string {
	c.t.Helper()
	path := c.mutate("loginLinkCreate", object{"member": member}, "path").at("data.loginLinkCreate.path")
	return strings.TrimPrefix(path, "/login#")
}

func (c client) redeem(link string) reply {
	c.t.Helper()
	return c.mutate("signInWithLink", object{"secret": link}, "member { name }")
}

// keep returns the client with the cookie that the reply set.
func (c client) keep(signedIn reply) client {
	c.t.Helper()
	cookie, _, _ := strings.Cut(signedIn.ok().header.Get("Set-Cookie"), ";")
	return c.with("Cookie", cookie)
}

func ownersBrowser(t *testing.T, s *servertest.Server) client {
	t.Helper()
	browser := anonymous(t, s)
	return browser.keep(browser.redeem(owner(t, s).loginLink("owner")))
}

func codeAt(t *testing.T, secret string, at time.Time) string {
	t.Helper()
	code, err := totp.GenerateCode(secret, at)
	if err != nil {
		t.Fatal(err)
	}
	return code
}

// enrol sets the password, and returns the TOTP secret and a code yet unused.
func (c client) enrol() (secret, code string) {
	c.t.Helper()
	secret = c.query(`mutation { totpEnrol { secret } }`).at("data.totpEnrol.secret")
	now := time.Now()
	c.mutate("passwordSet", object{"password": password, "code": codeAt(c.t, secret, now)}, "account { hasPassword }").
		is("data.passwordSet.account.hasPassword", "true")
	return secret, codeAt(c.t, secret, now.Add(30*time.Second))
}

func (c client) signIn(name, password, code string) reply {
	c.t.Helper()
	return c.mutate("signIn", object{"name": name, "password": password, "code": code}, "member { name openRuns { nodes { id } } }")
}

func TestLinkSignsInOnceAndNotLate(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	c, browser := owner(t, s), anonymous(t, s).with("Cookie", "board_session=stale")
	link := c.loginLink("owner")
	anonymous(t, s).bearer(link).query(whoAmI).refused("UNAUTHENTICATED")

	signedIn := browser.redeem(link).is("data.signInWithLink.member.name", "owner")
	mentions(t, signedIn.header.Get("Set-Cookie"), "HttpOnly", "SameSite=Strict")
	browser.keep(signedIn).query(whoAmI).is("data.me.name", "owner")
	browser.keep(signedIn).bearer("wrong").query(whoAmI).refused("UNAUTHENTICATED")
	browser.redeem(link).refused("UNAUTHENTICATED", "board login-link")

	late := c.loginLink("owner")
	storetest.Exec(t, s.DatabaseURL, `UPDATE board_private.login_links SET expires_at = expires_at - interval '15 minutes'`)
	browser.redeem(late).refused("UNAUTHENTICATED")
}

func TestOnlyAPersonOrTheOwnerMakesTheirLink(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	c := owner(t, s)
	person, _ := c.addMember("grace", "human")
	bot, _ := c.addMember("ada", "codex")
	readOnly := c.mutate("tokenCreate", object{"member": "owner", "readOnly": true}, "secret").at("data.tokenCreate.secret")
	link := func(token, member string) reply {
		return c.bearer(token).mutate("loginLinkCreate", object{"member": member}, "path")
	}

	link(person, "owner").refused("FORBIDDEN")
	link(bot, "ada").refused("FORBIDDEN")
	link(readOnly, "owner").refused("FORBIDDEN")
	link(s.OwnerToken, "ada").refused("INVALID", "person")
	c.bearer(bot).query(`mutation { totpEnrol { secret } }`).refused("FORBIDDEN")
	c.bearer(readOnly).query(`mutation { totpEnrol { secret } }`).refused("FORBIDDEN")
	c.redeem(c.bearer(person).loginLink("grace")).is("data.signInWithLink.member.name", "grace")

	unused := c.loginLink("grace")
	c.mutate("memberUpdate", object{"member": "grace", "disabled": true}, "member { name }").ok()
	c.redeem(unused).refused("UNAUTHENTICATED")
}

// The tests that hash many passwords run one at a time, since a process does so too, and codes and waits run out meanwhile.
func TestPasswordNeedsACodeThatWorksOnce(t *testing.T) {
	s := servertest.Start(t)
	first, other, browser := ownersBrowser(t, s), ownersBrowser(t, s), anonymous(t, s)
	set := func(password string) reply {
		return first.mutate("passwordSet", object{"password": password, "code": "wrong"}, "__typename")
	}
	set(password).refused("INVALID", "totpEnrol")
	first.query(`mutation { totpEnrol { secret } }`).ok()
	set("short").refused("INVALID", "10")
	set(password).refused("INVALID", "code")

	secret, code := first.enrol()
	first.query(whoAmI).ok()
	other.query(whoAmI).refused("UNAUTHENTICATED")
	first.query(`mutation { totpEnrol { secret } }`).ok() // counts for nothing until confirmed

	wrong := browser.signIn("owner", "wrong password", code).refused("UNAUTHENTICATED").at("errors.message")
	browser.signIn("nobody", password, code).refused("UNAUTHENTICATED", wrong)
	browser.signIn("owner", password, codeAt(t, secret, time.Now().Add(-time.Hour))).refused("UNAUTHENTICATED", wrong)

	signedIn := browser.signIn(" Owner", password, code[:3]+" "+code[3:]).is("data.signIn.member.name", "owner")
	browser.keep(signedIn).query(whoAmI).ok()
	browser.signIn("owner", password, code).refused("UNAUTHENTICATED", "used")
}

func TestRetriesAreSlowed(t *testing.T) {
	if testing.Short() {
		t.Skip("it hashes dozens of passwords")
	}
	s := servertest.Start(t, func(config *server.Config) { config.TrustedProxies = []string{"127.0.0.1"} })
	secret, code := ownersBrowser(t, s).enrol()
	from := func(address string) client { return anonymous(t, s).with("X-Forwarded-For", "198.51.100.7, "+address) }
	fail := func(c client, name string) { c.signIn(name, "wrong password", code).refused("UNAUTHENTICATED") }

	for range 5 {
		fail(from("192.0.2.1"), "owner")
	}
	from("192.0.2.2").signIn("owner", password, code).refused("RATE_LIMITED", "seconds")
	for i := range 15 {
		fail(from("192.0.2.1"), strings.Repeat("x", i+1))
	}
	from("192.0.2.1").signIn("another", password, code).refused("RATE_LIMITED")
	fail(from("192.0.2.2"), "another")

	storetest.Exec(t, s.DatabaseURL, `UPDATE board_private.sign_in_failures SET last_at = last_at - interval '1 minute'`)
	from("192.0.2.2").signIn("owner", password, codeAt(t, secret, time.Now().Add(30*time.Second))).ok()
}

func TestSigningOutEndsTheSessionAndItsStreams(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	c, laptop := owner(t, s), ownersBrowser(t, s)
	phone := anonymous(t, s).with("User-Agent", "A phone \xff")
	phone = phone.keep(phone.redeem(c.loginLink("owner")))
	socket := phone.connect(currentProtocol)
	devices := phone.query(`{ account { devices { id userAgent current } } }`).
		is("data.account.devices.userAgent", "A phone \ufffd").is("data.account.devices.current", "true")
	device := object{"device": devices.at("data.account.devices.id")}

	stranger, _ := c.addMember("grace", "human")
	c.bearer(stranger).mutate("signOut", device, "__typename").refused("NOT_FOUND")
	c.mutate("signOut", object{}, "__typename").refused("INVALID", "device")

	if cookie := laptop.mutate("signOut", device, "account { devices { id } }").ok().header.Get("Set-Cookie"); cookie != "" {
		t.Errorf("signing another device out set %q", cookie)
	}
	phone.query(whoAmI).refused("UNAUTHENTICATED")
	mentions(t, socket.end(), "close 4403")

	signedOut := laptop.mutate("signOut", object{}, "account { devices { id } }").is("data.signOut.account.devices", "[]")
	mentions(t, signedOut.header.Get("Set-Cookie"), "Max-Age=0")
	laptop.query(whoAmI).refused("UNAUTHENTICATED")
}

func TestAnotherOriginCannotUseTheCookie(t *testing.T) {
	t.Parallel()
	const public, listed = "http://board.example.com", "https://app.example.com"
	s := servertest.Start(t, func(config *server.Config) { config.PublicURL, config.CORSOrigins = public, []string{listed} })
	browser := ownersBrowser(t, s)
	for _, origin := range []string{s.URL, public} {
		browser.with("Origin", origin).createCard("mine")
		browser.with("Origin", origin).connect(currentProtocol)
	}
	link := owner(t, s).loginLink("owner")
	for _, foreign := range []client{
		browser.with("Origin", "http://127.0.0.1:1"), browser.with("Origin", "null"), browser.with("Origin", listed), browser.with("Sec-Fetch-Site", "same-site"),
	} {
		foreign.mutate("cardCreate", object{"title": "forged"}, "card { id }").hasStatus(http.StatusForbidden).refused("FORBIDDEN", "origin")
		foreign.redeem(link).refused("FORBIDDEN", "origin")
	}
	if _, status := browser.with("Origin", "http://127.0.0.1:1").dial(currentProtocol); status != http.StatusForbidden {
		t.Errorf("the handshake gave %d", status)
	}
	mentions(t, browser.with("Origin", listed).begin(currentProtocol).end(), "close 4403", "FORBIDDEN")
}

func TestLogsHoldNoSecret(t *testing.T) {
	s := servertest.Start(t)
	c, nobody := owner(t, s), anonymous(t, s)
	token, _ := c.addMember("ada", "codex")
	link := c.loginLink("owner")
	browser := nobody.keep(nobody.redeem(link))
	secret, code := browser.enrol()
	nobody.signIn(password, password, code).refused("UNAUTHENTICATED")
	nobody.signIn("owner", password, code).ok()
	c.with("Accept", "text/event-stream").send(http.MethodPost, "/graphql?token="+token, `{"password": "`+password).refused("INVALID")
	c.bearer(token).connect(currentProtocol)
	nobody.bearer(token + "x").query(whoAmI).refused("UNAUTHENTICATED")
	s.Stop()

	mentions(t, s.Logs(), "member=ada", "status=401")
	_, session, _ := strings.Cut(browser.header.Get("Cookie"), "=")
	for _, hidden := range []string{s.OwnerToken, token, link, session, secret, password} {
		if strings.Contains(s.Logs(), hidden) {
			t.Errorf("the log holds %q", hidden)
		}
	}
}
