package server

import (
	"net/http"
	"time"

	"agentboard/store"
)

const (
	sessionCookie = "board_session"
	// keyHeader has the other half of a session that the pages began, whose cookie has keyedPrefix.
	keyHeader, keyedPrefix = "Board-Session-Key", "bs_k"
)

// cookieName has, over TLS, the prefix that stops a sibling domain or a plain
// HTTP page from planting a session of its own.
func (d *door) cookieName(r *http.Request) string {
	if d.secure(r) {
		return "__Host-" + sessionCookie
	}
	return sessionCookie
}

// browser lets the sign-in resolvers set the cookie of one HTTP response.
type browser struct {
	door *door
	w    http.ResponseWriter
	r    *http.Request
}

func (b browser) Visitor() store.Visitor {
	return store.Visitor{Address: b.door.clientAddress(b.r), UserAgent: b.r.UserAgent(), Key: b.r.Header.Get(keyHeader)}
}

func (b browser) StartSession(secret string, expires time.Time) {
	b.setCookie(secret, int(time.Until(expires).Seconds()))
}

func (b browser) EndSession() { b.setCookie("", -1) }

func (b browser) setCookie(value string, maxAge int) {
	http.SetCookie(b.w, &http.Cookie{ //nolint:gosec // Secure is set wherever there is TLS
		Name: b.door.cookieName(b.r), Value: value, Path: "/", MaxAge: maxAge,
		HttpOnly: true, SameSite: http.SameSiteStrictMode, Secure: b.door.secure(b.r),
	})
}
