package localpg

import (
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	embedded "github.com/fergusstrange/embedded-postgres/v2"
)

// downloaded returns a cluster whose download is already there, with a script for its postgres, and the script's folder.
func downloaded(t *testing.T, script string) (c *cluster, bin string) {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	// The library keeps each build under its checksum, and does not export those.
	library, err := exec.CommandContext(t.Context(), "go", "list", "-f", "{{.Dir}}", "github.com/fergusstrange/embedded-postgres/v2").Output()
	check(err)
	manifest, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(library)), "internal/binaries/manifest.json"))
	check(err)
	var builds map[string]struct{ SHA256 string }
	check(json.Unmarshal(manifest, &builds))

	c = &cluster{Config: Config{Dir: t.TempDir(), Logger: slog.New(slog.DiscardHandler)}}
	t.Cleanup(func() { _ = c.close() })
	for archive, build := range builds {
		name := strings.TrimSuffix(archive, ".tar.gz")
		entry := c.path("download", name+"-"+build.SHA256[:16])
		check(os.MkdirAll(filepath.Join(entry, name, "bin"), 0o700))
		check(errors.Join(os.WriteFile(filepath.Join(entry, ".complete"), []byte(build.SHA256), 0o600),
			os.WriteFile(filepath.Join(entry, name, "bin/postgres"), []byte(script), 0o700)))
	}
	// This fails the test before a cache in another form could lead to a real download.
	found, err := embedded.DownloadProvider{CacheDir: c.path("download"), Offline: true}.Acquire(t.Context(),
		embedded.BinaryRequest{Version: pinned[downloadMajor], GOOS: runtime.GOOS, GOARCH: runtime.GOARCH})
	check(err)
	check(found.Release())
	return c, filepath.Join(found.Dir, "bin")
}

func TestOnlyADownloadThatDoesNotStartIsBlamedOnGlibc(t *testing.T) {
	const advice, loader = "needs glibc 2.36", "version GLIBC_2.34 not found"
	c, bin := downloaded(t, "#!/bin/sh\necho '"+loader+"' >&2\nexit 1\n")
	err := c.download(t.Context(), downloadMajor)
	for _, want := range []string{advice, loader, "DATABASE_URL"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("a download that does not start gives %v, want %q", err, want)
		}
	}

	t.Setenv(BinVariable, bin)
	if err := c.findPrograms(t.Context(), 0); err == nil || strings.Contains(err.Error(), advice) {
		t.Errorf("the user's own PostgreSQL gives %v", err)
	}

	c, bin = downloaded(t, "#!/bin/sh\necho 'postgres (PostgreSQL) 18.6'\n")
	if err := c.download(t.Context(), downloadMajor); err != nil || c.programs != (installation{bin, downloadMajor}) {
		t.Errorf("a download that starts gives %+v, %v", c.programs, err)
	}
}
