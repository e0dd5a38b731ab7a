package environment

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzEnvFile(f *testing.F) {
	for _, file := range []string{
		"\uFEFF# note\r\n\r\nA=b\r\n", "\xff\xfeA\x00=\x00b\x00", "  export\tA = b c  # note\nB=~/ada", `A='$b \n "c" # d' # note`,
		"B=bin\nA=\"$HOME/${B}\n\\\"\\$c\\\\\"", `A="secret\`, "A=“secret”", "A=$(cat secret)", "A='b' c",
	} {
		f.Add([]byte(file))
	}
	// An error has its line and words of its own, so never a part of the file.
	refusal := regexp.MustCompile(`^(it is not text; save it as UTF-8|line [1-9]\d*( is not of the form NAME=VALUE|: (a quote is never closed|` +
		`there is text after the closing quote|the value is in curly quotes; use straight ones|the value uses a command, [a-z ,;]+ single quotes)))$`)
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, `$`, `\$`, "`", "\\`", "\r\n", "\r\r\n")
	f.Fuzz(func(t *testing.T, file []byte) {
		env := map[string]string{"HOME": "/home"}
		if err := ParseFile(file, env); err != nil {
			if !refusal.MatchString(err.Error()) {
				t.Fatalf("the error is %q", err)
			}
			return
		}
		var written bytes.Buffer
		for name, value := range env {
			if strings.ContainsAny(name, "=\x00") || strings.Contains(value, "\x00") {
				t.Fatalf("no process can have %q=%q", name, value)
			}
			written.WriteString(name + `="` + escape.Replace(value) + "\"\n")
		}
		again := map[string]string{}
		if err := ParseFile(written.Bytes(), again); err != nil || !maps.Equal(again, env) {
			t.Fatalf("%q reads back as %q, %v", env, again, err)
		}
	})
}

// inPieces gives text a few bytes at a time.
func inPieces(text string, size uint8) io.Reader {
	var pieces []io.Reader
	for piece := range slices.Chunk([]byte(text), int(size)+1) {
		pieces = append(pieces, bytes.NewReader(piece))
	}
	return io.MultiReader(pieces...)
}

// inJSON is a value as a program would write it in a JSON string. Go escapes <, > and &, and most others do not.
func inJSON(value string, escapeHTML bool) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(escapeHTML)
	_ = encoder.Encode(value)
	return quoted.String()[1 : quoted.Len()-2]
}

func FuzzMasking(f *testing.F) {
	f.Add("sk-12345678", "12345678-more", "é🎉 and sk-1234 and sk-12345678-more", uint8(0))
	f.Add("first line\nsecond line", "abababab", "ababababab second line", uint8(3))
	f.Add(`a"b<c>&d`, "pass\\word", "", uint8(200))
	f.Add("latin-1 caf\xe9", "12345678", " ", uint8(0))
	f.Fuzz(func(t *testing.T, one, other, text string, size uint8) {
		if len(one) < shortestNamed || len(other) < shortestNamed {
			return
		}
		s, forms := Secrets{}.With(one).With(other), []string{one, other, inJSON(one, true), inJSON(one, false)}
		for _, stream := range []string{text, text + strings.Join(forms, text) + text} {
			var masked strings.Builder
			s.Copy(inPieces(stream, size), func(piece []byte, _ bool) {
				if masked.Write(piece); utf8.ValidString(stream+" "+one+" "+other) && !utf8.Valid(piece) {
					t.Fatalf("the piece %q splits a character", piece)
				}
			})
			for between := range strings.SplitSeq(masked.String()+maskMark+s.MaskText(stream), maskMark) {
				if at := slices.IndexFunc(forms, func(form string) bool { return strings.Contains(between, form) }); at >= 0 {
					t.Fatalf("%q is left in %q", forms[at], between)
				}
			}
			if s.MaskText(stream) == stream && masked.String() != stream {
				t.Fatalf("%q has no secret, and became %q", stream, masked.String())
			}
		}
	})
}
