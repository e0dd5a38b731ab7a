package model

import "time"

// Account is a person's means of signing in.
type Account struct {
	HasPassword          bool      `json:"has_password"`
	NeedsPresentPassword bool      `json:"needs_present_password"`
	Devices              []*Device `json:"devices"`
}

// Device is a signed-in browser.
type Device struct {
	ID         int64     `json:"id"`
	UserAgent  *string   `json:"user_agent"`
	CreatedAt  time.Time `json:"created_at"`
	LastSeenAt time.Time `json:"last_seen_at"`
	Current    bool      `json:"current"`
}

// LoginLinkPayload is a one-use sign-in link.
type LoginLinkPayload struct {
	Path      string    `json:"path"`
	ExpiresAt time.Time `json:"expires_at"`
}
