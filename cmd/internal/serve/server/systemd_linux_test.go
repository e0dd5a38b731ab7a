package server_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"agentboard/store/storetest"
)

// verifyUnit returns what systemd-analyze holds against a unit. It passes over an unknown key or a bad value with only
// a warning, so its words count and not just its status.
func verifyUnit(t *testing.T, name, unit string) string {
	t.Helper()
	dir := storetest.DataDir(t)
	for file, content := range map[string]string{
		name:             strings.ReplaceAll(unit, "=/usr/local/bin/board ", "="+dir+"/board "),
		"board":          "#!/bin/sh\n",
		"sysinit.target": "[Unit]\n", // Every service needs it, and the machine's own units are left out.
	} {
		mode := os.FileMode(0o644)
		if file == "board" {
			mode = 0o755
		}
		if err := os.WriteFile(filepath.Join(dir, file), []byte(content), mode); err != nil {
			t.Fatal(err)
		}
	}
	verify := exec.CommandContext(t.Context(), "systemd-analyze", "verify", "--man=no", name)
	verify.Dir, verify.Env = dir, []string{"SYSTEMD_UNIT_PATH=" + dir, "TMPDIR=" + dir}
	if os.Geteuid() == 0 { // As root it would leave files in /run.
		const nobody = 65534
		verify.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		if err := filepath.WalkDir(dir, func(path string, _ os.DirEntry, _ error) error { return os.Chown(path, nobody, nobody) }); err != nil {
			t.Fatal(err)
		}
	}
	output, err := verify.CombinedOutput()
	if err != nil {
		return string(output) + err.Error()
	}
	return string(output)
}

func TestTheDocsUnitsPassSystemdsCheck(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"board.service", "board-up.service"} {
		content, err := os.ReadFile(filepath.Join("../../../../docs", name))
		if err != nil {
			t.Fatal(err)
		}
		unit := string(content)
		if faults := verifyUnit(t, name, unit); faults != "" {
			t.Errorf("%s: %s", name, faults)
		}
		for _, mistake := range []struct{ right, wrong, want string }{
			{"RestartSec=", "RestartSecs=", "RestartSecs"},
			{"Restart=on-failure", "Restart=sometimes", "sometimes"},
			{"/usr/local/bin/board ", "/nowhere/board ", "/nowhere/board"},
		} {
			if faults := verifyUnit(t, name, strings.ReplaceAll(unit, mistake.right, mistake.wrong)); !strings.Contains(faults, mistake.want) {
				t.Errorf("%s with %q for %q gives %q", name, mistake.wrong, mistake.right, faults)
			}
		}
	}
}
