package web

import "net/http"

// policy lets a page load and connect to its own origin only, and run no inline script.
const policy = "default-src 'none'; script-src 'self'; connect-src 'self'; img-src 'self' data:; " +
	"base-uri 'none'; form-action 'self'; frame-ancestors 'none'"

func setSecurityHeaders(header http.Header, file string) {
	if file == graphiqlPage {
		// GraphiQL's editor writes style elements and runs in workers, and its fonts are in its style sheet.
		header.Set("Content-Security-Policy", policy+"; style-src 'self' 'unsafe-inline'; font-src 'self' data:; worker-src 'self'")
	} else {
		header.Set("Content-Security-Policy", policy+"; style-src 'self'; font-src 'self'; manifest-src 'self'; worker-src 'none'")
	}
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Permissions-Policy", "camera=(), geolocation=(), microphone=()")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("X-Frame-Options", "DENY")
}
