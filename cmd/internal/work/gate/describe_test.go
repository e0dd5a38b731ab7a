package gate_test

import (
	"path/filepath"
	"testing"
)

func TestAChangeToAFleetFileNeedsAPersonWhateverItsName(t *testing.T) {
	r := newRig(t, options{script: "mkdir ops; touch ops/fleet.yaml; ln -s ops/fleet.yaml agents.yaml; save Fleet; ln -s shop ../linked"})
	r.spec.FleetFile = filepath.Join(r.home, "linked", "agents.yaml")
	r.restart()
	for script, want := range map[string]bool{
		"echo 'sandbox: off' > ops/fleet.yaml": true,
		"ln -sf cart agents.yaml":              true,
		"touch ops/Board.yml":                  true,
		"touch ops/dashboard.yaml":             false,
	} {
		r.want("whether this needs a person: "+script, r.change(r.give("Edit", script)).NeedsPerson, want)
	}
}
