package server_test

import (
	"encoding/base64"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/crypto/argon2"

	"agentboard/cmd/internal/testkit/servertest"
	"agentboard/store/storetest"
)

func TestThePagesCookieAloneIsNotEnough(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	page := anonymous(t, s).with("Board-Session-Key", "the-key-of-this-origin")
	signedIn := page.redeem(owner(t, s).loginLink("owner"))
	page.keep(signedIn).query(whoAmI).is("data.me.name", "owner")

	preview := anonymous(t, s).keep(signedIn)
	preview.query(whoAmI).refused("UNAUTHENTICATED")
	preview.with("Board-Session-Key", "a guess").query(whoAmI).refused("UNAUTHENTICATED")
	cookies, err := http.ParseCookie(preview.header.Get("Cookie"))
	if err != nil {
		t.Fatal(err)
	}
	anonymous(t, s).bearer(cookies[0].Value).query(whoAmI).refused("UNAUTHENTICATED")
}

func TestANewPasswordNeedsThePresentOneOrAFreshLink(t *testing.T) {
	s := servertest.Start(t)
	browser := ownersBrowser(t, s)
	browser.enrol()
	storetest.Exec(t, s.DatabaseURL, `UPDATE board_private.sessions SET vouched_until = vouched_until - interval '15 minutes'`)
	set := func(c client, present any) reply {
		secret := c.query(`mutation { totpEnrol { secret } }`).at("data.totpEnrol.secret")
		return c.mutate("passwordSet", object{"password": password, "code": codeAt(t, secret, time.Now()), "presentPassword": present}, "__typename")
	}
	set(browser, nil).refused("FORBIDDEN", "present password")
	set(browser, "a wrong guess").refused("INVALID", "presentPassword")
	itsOwnLink := anonymous(t, s).keep(anonymous(t, s).redeem(browser.loginLink("owner")))
	set(itsOwnLink, nil).refused("FORBIDDEN", "present password")

	set(browser, password).ok()
	set(ownersBrowser(t, s), nil).ok()
}

func TestAnOldHashIsRaisedAtSignIn(t *testing.T) {
	s := servertest.Start(t)
	_, code := ownersBrowser(t, s).enrol()
	salt, text := []byte("sixteen bytes ok"), base64.RawStdEncoding.EncodeToString
	old := "$argon2id$v=19$m=19456,t=2,p=1$" + text(salt) + "$" + text(argon2.IDKey([]byte(password), salt, 2, 19456, 1, 32))
	storetest.Exec(t, s.DatabaseURL, `UPDATE board_private.accounts SET password_hash = $1`, old)

	anonymous(t, s).signIn("owner", password, code).ok()
	if count(t, s, `board_private.accounts WHERE password_hash LIKE '%m=65536,t=3,%'`) != 1 {
		t.Error("the hash was not raised")
	}
	storetest.Exec(t, s.DatabaseURL, `UPDATE board_private.accounts SET totp_step = 0`)
	anonymous(t, s).signIn("owner", password, code).ok()
}

func TestEnablingAMemberRevivesNoCredential(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	c := owner(t, s)
	token, _ := c.addMember("grace", "human")
	browser, link := anonymous(t, s).keep(anonymous(t, s).redeem(c.loginLink("grace"))), c.loginLink("grace")
	for _, disabled := range []bool{true, false} {
		c.mutate("memberUpdate", object{"member": "grace", "disabled": disabled}, "__typename").ok()
		c.bearer(token).query(whoAmI).refused("UNAUTHENTICATED")
		browser.query(whoAmI).refused("UNAUTHENTICATED")
		anonymous(t, s).redeem(link).refused("UNAUTHENTICATED")
	}
	anonymous(t, s).redeem(c.loginLink("grace")).ok()
}

func TestADatabaseWithoutItsGrantsIsNotReadyUntilARestart(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	c := owner(t, s)
	storetest.Exec(t, s.DatabaseURL, `REVOKE ALL ON ALL TABLES IN SCHEMA public FROM board_agent, sb_org`)
	eventually(t, "the server to name the cause and the mend", func() bool {
		body := c.get("/readyz").hasStatus(http.StatusServiceUnavailable).body
		return strings.Contains(body, "grants") && strings.Contains(body, "restart")
	})
	s.Restart()
	eventually(t, "the server to be ready", func() bool { return c.get("/readyz").status == http.StatusOK })
	c.query(`{ cards { nodes { id } } }`).ok()
}

func TestRunIDsAreNotReusedInADatabaseThatWasRestoredByHand(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	stale := owner(t, s).startRun("ada")
	s.Stop()
	// As a dump from before the claim leaves things: the tables are new ones, and the counter is back.
	storetest.Exec(t, s.DatabaseURL, `UPDATE board_private.settings SET pulse_in = 'the one that was dumped'`)
	storetest.Exec(t, s.DatabaseURL, `SELECT setval(pg_get_serial_sequence('card_runs', 'id'), $1::text::bigint, false)`, stale.run)
	s.Restart()
	if fresh := stale.claimNew("ada"); fresh.run == stale.run {
		t.Errorf("run %s was given out twice", fresh.run)
	}
}

func TestThoseWhoShareALoginDoNotSeeEachOthersTokens(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	login := storetest.Login(t, s.DatabaseURL, "board_agent")
	config, err := pgx.ParseConfig(login)
	if err != nil {
		t.Fatal(err)
	}
	config.RuntimeParams["options"] = "-c org.token=" + s.OwnerToken
	conn, err := pgx.ConnectConfig(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	if _, err := conn.Exec(t.Context(), `SELECT org_me()`); err != nil {
		t.Fatal(err)
	}
	inTransaction(t, login, "", `SELECT set_config('org.token', $1, false), org_me()`, s.OwnerToken)

	var seen string
	err = storetest.Connect(t, login).QueryRow(t.Context(), `SELECT json_agg(a)::text FROM pg_stat_activity a WHERE usename = user`).Scan(&seen)
	if err != nil || strings.Contains(seen, s.OwnerToken) {
		t.Errorf("%v: %s", err, seen)
	}
	mentions(t, seen, "SELECT org_me()", "set_config")
}
