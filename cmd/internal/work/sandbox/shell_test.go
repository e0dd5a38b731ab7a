package sandbox

import (
	"io"
	"maps"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"agentboard/cmd/internal/work/sandbox/environment"
)

func TestOutputHasNoColourCodesAndNoSecrets(t *testing.T) {
	t.Parallel()
	b := newRig(t)
	shell := b.shell()
	shell.Copy = environment.Secrets{}.With("made-up-secret").Copy
	var live strings.Builder
	result, err := shell.Run(t.Context(), b.site, Script{
		Text: `printf '\033[32m✓ passed\033[0m made-\033[1mup-secret\n'`, Timeout: time.Minute, Live: func(text []byte) { live.Write(text) },
	})
	if err != nil || result.Output != "✓ passed [secret]" || live.String() != result.Output+"\n" {
		t.Errorf("the output is %q, and live %q; %v", result.Output, &live, err)
	}
}

func TestASlowReaderGetsTheEndOfTheOutput(t *testing.T) {
	t.Parallel()
	b := newRig(t)
	shell := b.shell()
	shell.Copy = func(stream io.Reader, take func(text []byte, last bool)) {
		time.Sleep(3 * time.Second) // This is longer than a stopped command's pipes may be held open.
		environment.Secrets{}.Copy(stream, take)
	}
	if result, err := shell.Run(t.Context(), b.site, Script{Text: "echo The end"}); err != nil || result.Output != "The end" {
		t.Errorf("the output is %q; %v", result.Output, err)
	}
}

func TestACodeIsRemovedHoweverItIsCutUp(t *testing.T) {
	t.Parallel()
	for printed, want := range map[string]string{
		"\x1b[1;31mé🎉\x1b[0m\tdone\r\n":                      "é🎉\tdone\r\n",
		"\x1b]8;;https://example.com\x1b\\link\x1b]8;;\x07.": "link.",
		"\x1b[2K\x1b[1Gbar":                                  "bar",
		"stray \x1b]\nnext line":                             "stray \nnext line",
	} {
		for _, stream := range []io.Reader{strings.NewReader(printed), iotest.OneByteReader(strings.NewReader(printed))} {
			if got, err := io.ReadAll(&uncoloured{stream: stream}); err != nil || string(got) != want {
				t.Errorf("%q became %q, %v", printed, got, err)
			}
		}
	}
}

func TestWithTheSandboxOffAScriptStillGetsNoCredential(t *testing.T) {
	t.Parallel()
	b := newRig(t)
	b.site.Off = true
	maps.Copy(b.person, map[string]string{"GH_TOKEN": "made-up", "SSH_AUTH_SOCK": "made-up", "DB": "postgres://made-up", "DOCKER_HOST": "kept", "NPM_TOKEN": "named"})
	b.site.Variables = []string{"NPM_TOKEN"}
	b.try([]string{`[ "$DOCKER_HOST $NPM_TOKEN $PWD" = "kept named ` + b.site.Path() + `" ]`}, []string{"env | grep -q made-up"})
}

func TestWhereBubblewrapCannotRunTheErrorSaysHowToMendIt(t *testing.T) {
	t.Parallel()
	for appArmor, want := range map[bool]string{true: "flags=(unconfined) { userns, }", false: "needs user namespaces"} {
		if err := bubblewrap("/usr/bin/bwrap").cannotRun("uid map: Permission denied", appArmor); !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %q", err)
		}
	}
}
