package environment

import (
	"strings"
	"testing"
)

func TestAnEnvironmentFileIsReadAsPeopleWriteIt(t *testing.T) {
	for file, want := range map[string]string{
		"A=b":                                "b",
		"\uFEFF# note\r\n\r\nA=b\r\n":        "b",
		"\xff\xfeA\x00=\x00b\x00":            "b",
		"  export\tA = b c  # note\n":        "b c",
		"A=b#c=d":                            "b#c=d",
		"A=\nB=c":                            "",
		"A= # note":                          "",
		"A=old\nA=new":                       "new",
		`A='$b \n "c" # d' # note`:           `$b \n "c" # d`,
		`A="it's \"b\" \$c \\ 5$"`:           `it's "b" $c \ 5$`,
		"A=\"one\r\ntwo\"\r\n":               "one\ntwo",
		"B=bin\nA=\"$HOME/${B}:$HOME/sbin\"": "/home/bin:/home/sbin",
		"A=~/ada":                            "/home/ada",
	} {
		env := map[string]string{"HOME": "/home"}
		err := ParseFile([]byte(file), env)
		if got, set := env["A"]; err != nil || !set || got != want {
			t.Errorf("%q gives %q and %v, want %q", file, got, err, want)
		}
	}
}

func TestAMistakeInAnEnvironmentFileNamesItsLineAndNoSecret(t *testing.T) {
	for line, want := range map[string]string{
		"secret":            "line 2 is not",
		"A: secret":         "line 2 is not",
		`A="secret`:         "line 2: a quote is never closed",
		`A="secret\`:        "line 2: a quote is never closed",
		"A='secret' secret": "line 2: there is text after",
		"A=“secret”":        "line 2: the value is in curly quotes",
		"A=top$secret":      "single quotes",
		"A=$(cat secret)":   "single quotes",
		"A=`cat secret`":    "single quotes",
		"A=secret\xff":      "UTF-8",
	} {
		err := ParseFile([]byte("B=c\n"+line), map[string]string{})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q gives %v, want %q", line, err, want)
		}
	}
}
