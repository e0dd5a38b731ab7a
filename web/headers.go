package web

import "net/http"

// policy lets a page load and connect to its own origin only, and run no inline script.
const policy = "default-src 'none'; script-src 'self'; connect-src 'self'; img-src 'self' data:; " +
	"font-src 'self'; manifest-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"

func setSecurityHeaders(header http.Header, file string) {
	if file == graphiqlPage {
		// GraphiQL's editor writes style elements and runs in workers.
		header.Set("Content-Security-Policy", policy+"; style-src 'self' 'unsafe-inline'; worker-src 'self'")
	} else {
		header.Set("Content-Security-Policy", policy+"; style-src 'self'; worker-src 'none'")
	}
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Permissions-Policy", "camera=(), geolocation=(), microphone=()")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("X-Frame-Options", "DENY")
}
