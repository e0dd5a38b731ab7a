package connect

import (
	"os"
	"path/filepath"
	"testing"

	"agentboard/cmd/internal/client/datadir"
	"agentboard/store/fault"
)

func TestTheFirstConnectionThatIsSetIsTheOnlyOneTried(t *testing.T) {
	const local, remote, database = "http://127.0.0.1:1", "https://board.example", "postgres://db.example/board"
	type env = map[string]string
	for name, test := range map[string]struct {
		env        env
		saved      bool
		unattended bool
		want       Target
		code       fault.Code
	}{
		"nothing set":          {want: Target{URL: local, Token: "owner"}},
		"a bot, nothing set":   {unattended: true, code: fault.Unauthenticated},
		"a saved login":        {saved: true, want: Target{URL: remote, Token: "saved"}},
		"the pair":             {env: env{"BOARD_URL": remote + "/graphql/", "BOARD_TOKEN": "t\n", "SB_ORG_DB_URL": database}, want: Target{URL: remote, Token: "t"}},
		"a token alone":        {env: env{"BOARD_TOKEN": "t"}, saved: true, want: Target{URL: local, Token: "t"}},
		"an address alone":     {env: env{"BOARD_URL": local}, saved: true, code: fault.Unauthenticated},
		"an empty token":       {env: env{"BOARD_TOKEN": ""}, code: fault.Unauthenticated},
		"a bad address":        {env: env{"BOARD_URL": "board.example", "BOARD_TOKEN": "t"}, code: fault.Invalid},
		"a database":           {env: env{"SB_ORG_DB_URL": database, "BOARD_AGENT": "ada"}, saved: true, want: Target{DatabaseURL: database, Agent: "ada"}},
		"a database and token": {env: env{"SB_ORG_DB_URL": database, "ORG_AGENT": "ada", "ORG_TOKEN": "t"}, want: Target{DatabaseURL: database, Token: "t"}},
		"an empty database":    {env: env{"SB_ORG_DB_URL": ""}, code: fault.Invalid},
	} {
		t.Run(name, func(t *testing.T) {
			home := t.TempDir()
			for _, variable := range []string{"HOME", "XDG_CONFIG_HOME", datadir.Variable} {
				t.Setenv(variable, home)
			}
			for file, line := range map[string]string{datadir.TokenFile: "owner\n", datadir.URLFile: local + "\n"} {
				if err := os.WriteFile(filepath.Join(home, file), []byte(line), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			if test.saved {
				if _, err := SaveLogin(remote, "saved"); err != nil {
					t.Fatal(err)
				}
			}
			got, err := Choose(Options{Unattended: test.unattended, LookupEnv: func(name string) (string, bool) {
				value, ok := test.env[name]
				return value, ok
			}})
			got.Source = ""
			if test.code != "" && !fault.Is(err, test.code) || test.code == "" && (err != nil || got != test.want) {
				t.Errorf("got %+v, %v; want %+v, code %q", got, err, test.want, test.code)
			}
		})
	}
}
