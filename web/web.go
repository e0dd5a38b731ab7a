// Package web serves the pages from the build that is embedded in the binary.
package web

import (
	"bytes"
	"compress/gzip"
	"embed"
	"io"
	"io/fs"
	"mime"
	"net/http"
	"path"
	"strconv"
	"strings"
	"time"
)

// dist always holds a .gitignore, so that the package compiles without a build.
//
//go:embed all:dist
var dist embed.FS

const (
	appPage      = "index.html"
	graphiqlPage = "graphiql.html"
)

// Handler serves the pages, GraphiQL at /graphiql, and their assets. Mount it at "/".
func Handler() http.Handler {
	return site{files: dist, root: "dist/site"}
}

// site serves a build in which each text file is stored only as NAME.gz.
type site struct {
	files fs.FS
	root  string
}

func (s site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name := fileFor(r.URL.Path)
	setSecurityHeaders(w.Header(), name)
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		w.Header().Set("Allow", "GET, HEAD")
		http.Error(w, "The pages answer only GET and HEAD. The API is at /graphql.", http.StatusMethodNotAllowed)
		return
	}

	body, gzipped, err := s.read(name, acceptsGzip(r))
	switch {
	case err != nil && (name == appPage || name == graphiqlPage):
		http.Error(w, "This binary was built without its pages. Run `make build`, which builds them first.",
			http.StatusServiceUnavailable)
		return
	case err != nil:
		http.NotFound(w, r)
		return
	}

	header := w.Header()
	header.Add("Vary", "Accept-Encoding")
	if gzipped {
		header.Set("Content-Encoding", "gzip")
	}
	if contentType := mime.TypeByExtension(path.Ext(name)); contentType != "" {
		header.Set("Content-Type", contentType)
	}
	if strings.HasPrefix(name, "assets/") {
		// An asset's name holds a hash of its content.
		header.Set("Cache-Control", "public, max-age=31536000, immutable")
	} else {
		header.Set("Cache-Control", "no-cache")
	}
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(body))
}

// fileFor names the file that answers a URL path. The app routes every path that could be a page.
func fileFor(urlPath string) string {
	name := strings.TrimPrefix(path.Clean("/"+urlPath), "/")
	first, _, _ := strings.Cut(name, "/")
	switch {
	case name == "graphiql":
		return graphiqlPage
	case first == "assets", first == "api", first == ".well-known", path.Ext(name) != "":
		return name
	default:
		return appPage
	}
}

// read returns a file, still compressed if it is stored so and keepGzip is set.
func (s site) read(name string, keepGzip bool) (body []byte, gzipped bool, err error) {
	name = path.Join(s.root, name)
	if body, err = fs.ReadFile(s.files, name+".gz"); err != nil {
		body, err = fs.ReadFile(s.files, name)
		return body, false, err
	}
	if keepGzip {
		return body, true, nil
	}
	plain, err := gzip.NewReader(bytes.NewReader(body))
	if err != nil {
		return nil, false, err
	}
	body, err = io.ReadAll(plain)
	return body, false, err
}

func acceptsGzip(r *http.Request) bool {
	for offer := range strings.SplitSeq(r.Header.Get("Accept-Encoding"), ",") {
		coding, params, err := mime.ParseMediaType(offer)
		if err == nil && coding == "gzip" {
			weight, err := strconv.ParseFloat(params["q"], 64)
			return err != nil || weight > 0
		}
	}
	return false
}
