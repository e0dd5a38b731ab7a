package web

import (
	"bytes"
	"compress/gzip"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/fstest"
)

func gzipFile(t *testing.T, text string) *fstest.MapFile {
	t.Helper()
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	if _, err := w.Write([]byte(text)); err != nil {
		t.Fatal(err)
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return &fstest.MapFile{Data: packed.Bytes()}
}

func builtSite(t *testing.T) site {
	t.Helper()
	return site{root: "site", files: fstest.MapFS{
		"site/index.html.gz":      gzipFile(t, "app"),
		"site/graphiql.html.gz":   gzipFile(t, "graphiql"),
		"site/assets/app-1.js.gz": gzipFile(t, "script"),
		"site/assets/font.woff2":  {Data: []byte("font")},
		"outside.txt":             {Data: []byte("not served")},
	}}
}

func request(t *testing.T, s site, method, target, acceptEncoding string) *httptest.ResponseRecorder {
	t.Helper()
	r := httptest.NewRequestWithContext(t.Context(), method, target, nil)
	r.Header.Set("Accept-Encoding", acceptEncoding)
	w := httptest.NewRecorder()
	s.ServeHTTP(w, r)
	return w
}

func TestPathsReachTheirFile(t *testing.T) {
	t.Parallel()
	s := builtSite(t)
	for target, want := range map[string]string{
		"/": "app", "/cards/t_abcdef": "app", "/graphiql": "graphiql", "/graphiql/": "graphiql",
		"/assets/app-1.js": "script", "/assets/font.woff2": "font",
	} {
		if w := request(t, s, http.MethodGet, target, ""); w.Code != http.StatusOK || w.Body.String() != want {
			t.Errorf("%s: got %d %q, want %q", target, w.Code, w.Body, want)
		}
	}
	for _, target := range []string{"/assets/gone.js", "/assets", "/api/other", "/robots.txt", "/../outside.txt"} {
		if w := request(t, s, http.MethodGet, target, ""); w.Code != http.StatusNotFound {
			t.Errorf("%s: got %d, want 404", target, w.Code)
		}
	}
	if w := request(t, s, http.MethodPost, "/", ""); w.Code != http.StatusMethodNotAllowed {
		t.Errorf("POST: got %d, want 405", w.Code)
	}
}

func TestGzipIsSentOnlyToClientsThatAcceptIt(t *testing.T) {
	t.Parallel()
	s := builtSite(t)
	for accept, want := range map[string]string{"br, gzip": "gzip", "gzip;q=0.5": "gzip", "gzip; q=0": "", "br": ""} {
		if got := request(t, s, http.MethodGet, "/assets/app-1.js", accept).Header().Get("Content-Encoding"); got != want {
			t.Errorf("Accept-Encoding %q: got %q, want %q", accept, got, want)
		}
	}
}

func TestOnlyAssetsAreCachedForGood(t *testing.T) {
	t.Parallel()
	s := builtSite(t)
	for target, want := range map[string]bool{"/assets/app-1.js": true, "/": false, "/assets/gone.js": false} {
		got := request(t, s, http.MethodGet, target, "").Header().Get("Cache-Control")
		if strings.Contains(got, "immutable") != want {
			t.Errorf("%s: Cache-Control is %q", target, got)
		}
	}
}

func TestAppAllowsNothingInline(t *testing.T) {
	t.Parallel()
	got := request(t, builtSite(t), http.MethodGet, "/", "").Header().Get("Content-Security-Policy")
	if !strings.Contains(got, "default-src 'none'") || strings.Contains(got, "unsafe") {
		t.Errorf("Content-Security-Policy is %q", got)
	}
}

func TestMissingBuildSaysHowToMakeOne(t *testing.T) {
	t.Parallel()
	w := request(t, site{root: "site", files: fstest.MapFS{}}, http.MethodGet, "/", "")
	if w.Code != http.StatusServiceUnavailable || !strings.Contains(w.Body.String(), "make build") {
		t.Errorf("got %d %q", w.Code, w.Body)
	}
}
