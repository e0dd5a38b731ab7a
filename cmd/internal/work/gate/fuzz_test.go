package gate

import (
	"slices"
	"strings"
	"testing"
)

func FuzzPatch(f *testing.F) {
	const heading = "diff --git a/a b/a\n"
	f.Add(heading + "@@ -1 +1 @@\n-diff --git x\n+b\n" + "diff --git a/b b/b\nBinary files differ")
	f.Add(heading + "deleted file mode 100644\n" + heading + "new file mode 120000\n")
	f.Add(heading + "\x01diff --git a/in b/a line\n" + "diff --git a/b b/b\n\x01\x01\n" + heading)
	f.Fuzz(func(t *testing.T, patch string) {
		// \x01 stands for the start of a line that just fills the reader's buffer.
		patch = strings.Replace(patch, "\x01", "\n"+strings.Repeat("+", 64<<10), 4)
		var want, got []string
		last := ""
		for line := range strings.Lines(patch) {
			if strings.HasPrefix(line, "diff --git ") && line != last {
				want, last = append(want, ""), line
			}
			if len(want) > 0 {
				want[len(want)-1] += line
			}
		}
		for i, text := range want {
			if len(text) > oneFileBytes {
				want[i] = "cut"
			}
		}
		err := eachFile(strings.NewReader(patch), func(text []byte, cut bool) {
			if got = append(got, string(text)); cut && len(text) <= oneFileBytes {
				got[len(got)-1] = "cut"
			}
		})
		if err != nil || !slices.Equal(got, want) {
			t.Fatalf("the files are %.200q, %v; want %.200q", got, err, want)
		}
	})
}
