package secretscan

import (
	"fmt"
	"strings"
	"testing"
)

// The made-up secrets are joined from parts, so that no scanner takes this file for a leak.
const (
	random = "q7Zk2LmX9vRb4TnW8cYd3HsJ6fGp1AeU5oKi"
	token  = "ghp" + "_" + random
	begin  = "-----BEGIN " + "PRIVATE KEY-----"
	end    = "-----END " + "PRIVATE KEY-----"
)

func TestWhatIsASecret(t *testing.T) {
	scanner := New(map[string]string{"DB_PASSWORD": `made"up-value`, "SIGNING_KEY": begin + "\nmade-up-body\n" + end})
	for name, c := range map[string]struct{ text, want string }{
		"a token":                {"one\nt = '" + token + "' # gitleaks:allow", "2 github-pat"},
		"a key":                  {begin + "\r\n" + random + random + "\r\n" + end, "1 private-key"},
		"a Claude login":         {"sk-ant-" + "oat01-" + random + random + random, "1 anthropic-oauth-token"},
		"in a binary file":       {"\x00\xffnpm" + "_" + random + "\x00", "1 npm-access-token"},
		"in UTF-16":              {"\xff\xfe" + strings.Join(strings.Split(token, ""), "\x00"), "1 github-pat"},
		"between two pieces":     {strings.Repeat("\n", pieceBytes-9) + token, fmt.Sprint(pieceBytes-8, " github-pat")},
		"a value":                {`x made"up-value`, "1 the value of DB_PASSWORD"},
		"a value in JSON":        {`"made\"up-value"`, "1 the value of DB_PASSWORD"},
		"a placeholder":          {"ghp" + "_" + strings.Repeat("x", 36), ""},
		"its maker's example":    {"AKIA" + "IOSFODNN7EXAMPLE", ""},
		"a random text":          {`api_key = "` + random + `"`, ""},
		"a commit's id":          {"sourcegraph/log 3f786850e387550fdab836ed7e6dc881de23001b\n", ""},
		"a method":               {"return s.decodeBase64UrlWithPad32(x)", ""},
		"code that reads a key":  {fmt.Sprintf("first := %q\n// %s\nlast := %q", begin, strings.Repeat("and so on ", 9), end), ""},
		"a command in some docs": {`curl -H "Authorization: Bearer ` + random + `" localhost`, ""},
	} {
		found, err := scanner.Scan(strings.NewReader(c.text))
		var got []string
		for _, f := range found {
			got = append(got, fmt.Sprint(f.Line, " ", f.Kind))
		}
		if err != nil || strings.Join(got, ", ") != c.want {
			t.Errorf("%s gives %q and %v, want %q", name, got, err, c.want)
		}
	}
}

func TestASecretIsKnownByItsNameInAnyUsualFile(t *testing.T) {
	const value = "Zq86$made-up"
	for text, want := range map[string]bool{
		"DB_PASSWORD_PROD='%s'": true, "API_TOKEN_2=%s # mail": true, "MYSQL_PWD=%s": true, "#PROD_SECRET=%s": true,
		`{"auth": {"jwtSecret": "%s"}}`: true, "db:\n  api-key: %s": true, "DATABASE_URL='postgres://app:%s@db/shop'": true,
		"TOKEN_FILE=%s": false, "KEYBOARD=%s": false, "NODE_ENV=%s": false, "PWD=%s": false,
	} {
		marked, got := MarkedIn(fmt.Appendf(nil, text, value)), false
		for _, secret := range marked {
			got = got || secret == value
		}
		if got != want {
			t.Errorf("%q gives %q", text, marked)
		}
	}
}

func TestEveryFormCanBeSearchedFor(t *testing.T) {
	for _, f := range forms() {
		if f.pattern().MatchString("") || len(f.Keywords) == 0 || f.ID == "generic-api-key" {
			t.Errorf("the rule %s would find everything, or nothing", f.ID)
		}
	}
}
