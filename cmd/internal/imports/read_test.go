package imports_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"agentboard/cmd/internal/imports"
	"agentboard/store/fault"
)

// converted returns what would be sent for some sources, of which "-" is stdin.
func converted(t testing.TB, stdin string, paths ...string) (string, error) {
	t.Helper()
	read, err := imports.Read(t.Context(), paths, imports.Options{Person: "owner", Stdin: strings.NewReader(stdin), MaxUnpacked: 1 << 20})
	if err != nil {
		return "", err
	}
	defer read.Close()
	opened, err := read.Open()
	must(t, err)
	defer opened.Close()
	text, err := io.ReadAll(opened)
	return string(text), err
}

func utf16(t testing.TB, text string, order unicode.Endianness, mark unicode.BOMPolicy) string {
	t.Helper()
	encoded, err := unicode.UTF16(order, mark).NewEncoder().String(text)
	must(t, err)
	return encoded
}

const manifest = `{"format": "hermes-kanban-board", "format_version": 1, "board": "default", "counts": {"tasks": 8}}`

// archive packs names and contents in turn. A content that begins with "->" makes a link.
func archive(t testing.TB, entries ...string) string {
	t.Helper()
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	w := tar.NewWriter(zipped)
	for i := 0; i < len(entries); i += 2 {
		header, text := &tar.Header{Name: entries[i], Size: int64(len(entries[i+1])), Mode: 0o600}, entries[i+1]
		if target, ok := strings.CutPrefix(text, "->"); ok {
			header.Typeflag, header.Linkname, header.Size, text = tar.TypeSymlink, target, 0, ""
		}
		must(t, w.WriteHeader(header))
		_, err := io.WriteString(w, text)
		must(t, err)
	}
	must(t, w.Close())
	must(t, zipped.Close())
	return packed.String()
}

func TestEveryFormOfABoardReadsTheSame(t *testing.T) {
	t.Parallel()
	k := newKanban(t, t.TempDir())
	want, err := converted(t, "", k.path)
	must(t, err)
	shown, folder := k.show(), t.TempDir()
	for i, card := range shown {
		save(t, filepath.Join(folder, fmt.Sprint(i, ".json")), card)
	}
	array := "[" + strings.Join(shown, ",") + "]\n"
	windows := strings.ReplaceAll(array, "\n", "\r\n")
	got, err := converted(t, "", folder, file(t, k.list()))
	must(t, err)
	same(t, "a folder, and a list", got, want)
	for name, form := range map[string]string{
		"concatenated":    strings.Join(shown, ""),
		"an array":        array,
		"byte order mark": "\ufeff" + strings.Join(shown, "\r\n\ufeff"),
		"PowerShell":      utf16(t, windows, unicode.LittleEndian, unicode.UseBOM),
		"big-endian":      utf16(t, windows, unicode.BigEndian, unicode.UseBOM),
		"warnings":        "[WARN] an update {1.2} is out\n" + strings.Join(shown, "\nWarning: slow disk\n"),
		"a piped db":      k.whole(),
		"an archive":      archive(t, "b/manifest.json", manifest, "b/kanban.db", k.whole()),
	} {
		got, err := converted(t, form, "-")
		must(t, err)
		same(t, name, got, want)
	}
}

func TestWhatIsCutShortOrSomethingElseIsRefusedWithItsPlace(t *testing.T) {
	t.Parallel()
	const card = `{"id": "t_0000a1", "title": "b", "status": "todo"}`
	db := newKanban(t, t.TempDir()).whole()
	packed := archive(t, "b/manifest.json", manifest, "b/kanban.db", db)
	for _, c := range []struct{ source, want string }{
		{"", ": this is empty"},
		{utf16(t, card, unicode.BigEndian, unicode.IgnoreBOM), ": this is not JSON"},
		{"t_1  todo  A table\n", ":1: this is not JSON"},
		{"[" + card + ",\n" + card[:20], ":2: the file is cut short"},
		{"[" + card + ",\n" + card, ":2: the file is cut short"},
		{card + ",\n" + card + "]", ":1: this is not whole JSON"},
		{"[" + card + "\n" + card + "]", ":2: this is not a list of cards"},
		{"{\n\"id\": 'a'}", ":2: this is not valid JSON"},
		{"\n" + `{"name": "left-pad"}`, ":2: no reader knows this JSON"},
		{card + "\n" + `{"name": "left-pad"}`, `:2: this is not a Hermes card: it has no "id"`},
		{`{"task": ` + card + `, "runs": 3}`, `:1: "runs" is not a list`},
		{db[:len(db)/2], ": the database is cut short"},
		{newKanban(t, t.TempDir()).exec("DROP TABLE tasks").whole(), ": this SQLite database is not a Hermes board"},
		{packed[:len(packed)-4], ": the archive is cut short"},
		{archive(t, "b/kanban.db", db), ": this archive is not a Hermes board"},
		{archive(t, "b/manifest.json", strings.Replace(manifest, "8", "9", 1), "b/kanban.db", db), ": manifest.json counts 9 rows in tasks"},
		{archive(t, "b/../../escaped", "x"), `: entry "b/../../escaped": it points outside`},
		{archive(t, "/b/escaped", "x"), `: entry "/b/escaped": it points outside`},
		{archive(t, "b/logs", "->..", "b/logs/escaped", "x"), `: entry "b/logs": it is a link`},
		{archive(t, "b/large", strings.Repeat("0", 2<<20)), ": it unpacks to more than 1 MiB"},
	} {
		path := file(t, c.source)
		_, err := converted(t, "", path)
		refused(t, err, path+c.want)
	}
}

// fuzzReading checks that a source is either refused by name, or becomes lines of JSON that PostgreSQL can hold.
func fuzzReading(f *testing.F, seeds ...string) {
	f.Helper()
	for _, seed := range seeds {
		f.Add(seed)
		f.Add(seed[:len(seed)/2])
	}
	f.Fuzz(func(t *testing.T, source string) {
		text, err := converted(t, source, "-")
		if err != nil {
			refused(t, err, "standard input")
			same(t, "an internal error", fault.Is(err, fault.Internal), false)
		}
		for line := range strings.Lines(text) {
			nul := strings.HasPrefix(text, `{"format":"board-export","version":1,"source"`) && strings.Contains(strings.ReplaceAll(line, `\\`, ""), `\u0000`)
			if line != "\n" && (!json.Valid([]byte(line)) || !utf8.ValidString(line) || nul) {
				t.Fatalf("it became %q", line)
			}
		}
	})
}

func FuzzHermesJSON(f *testing.F) {
	k := newKanban(f, f.TempDir())
	fuzzReading(f, append(k.show()[:2], k.list(), utf16(f, k.show()[4], unicode.LittleEndian, unicode.UseBOM),
		`warning`+"\n"+`{"id": 1, "title": "\u0000\\u0000\ud800", "status": [], "priority": "1e999", "created_at": 1e30}`)...)
}

func FuzzHermesDatabase(f *testing.F) { fuzzReading(f, newKanban(f, f.TempDir()).whole()) }

func FuzzHermesArchive(f *testing.F) {
	packed := archive(f, "b/manifest.json", manifest, "b/kanban.db", newKanban(f, f.TempDir()).whole(), "b/logs/t_000000a1.log", "x")
	unzipped, err := gzip.NewReader(strings.NewReader(packed))
	must(f, err)
	plain, err := io.ReadAll(unzipped)
	must(f, err)
	fuzzReading(f, packed, string(plain))
}

func FuzzExport(f *testing.F) { fuzzReading(f, firstVersion) }
