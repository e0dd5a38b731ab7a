package driver

import "testing"

func TestOnlyAnOlderVersionIsRefused(t *testing.T) {
	p := Program{Lowest: "2.1.300"}
	for printed, refused := range map[string]bool{
		"2.1.202 (Claude Code)": true, "2.1.99 (Claude Code)": true, "WARNING: node 24.0.0 is near\ncodex-cli 0.9.0-alpha.1": true,
		"2.1.300 (Claude Code)": false, "2.10.0": false, "codex-cli 10.0.0": false, "codex-cli 0.0.0": false, "": false,
	} {
		if err := p.CheckVersion(printed); (err != nil) != refused {
			t.Errorf("%q gives %v", printed, err)
		}
	}
}
