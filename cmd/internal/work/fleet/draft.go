package fleet

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"

	"agentboard/cmd/internal/work/driver"
	"agentboard/cmd/internal/work/sandbox"
	"agentboard/store/fault"
)

const draftHead = `# The agents that "board up" runs. They work in this file's folder.
agents:
`

const draftTail = `    # model: NAME          # for cards that name none
    # concurrency: 2       # cards at once
    # env: agent.env       # its own variables, in place of yours
    # readable: [~/notes]  # what it may read beside its folder and your toolchains
`

// Draft is a file for a folder, with an agent for each supported program on the PATH, and the repository that it is in.
func Draft(dir string) ([]byte, error) {
	content, _, err := draftWithNotes(context.Background(), dir, false)
	return content, err
}

// Only a draft that a person will read asks the host, since nothing may be pushed there by a guess.
func draftWithNotes(ctx context.Context, dir string, askHost bool) (content []byte, notes []string, err error) {
	var agents, install string
	for _, program := range driver.Programs {
		install += "\n  " + program.Install
		if _, err := exec.LookPath(program.Executable); err == nil {
			agents += fmt.Sprintf("  %s:\n    runtime: %s\n", program.Executable, program.Runtime)
		}
	}
	if agents == "" {
		return nil, nil, fault.New(fault.Invalid, "no coding agent is on the PATH. Install one of these, and sign it in:%s\n"+
			"Or name another program in %s. For a board with no agents, run `board serve`.", install, DefaultFile)
	}
	repo, notes, err := draftRepo(ctx, dir, askHost)
	return []byte(draftHead + agents + draftTail + draftCaps + repo), notes, err
}

// Init writes the Draft to a new file. The notes say where its guesses need a person.
func Init(ctx context.Context, path string) (notes []string, err error) {
	content, notes, err := draftWithNotes(ctx, filepath.Dir(path), true)
	if err != nil {
		return nil, err
	}
	if sandbox.ClearPlace(path) {
		return nil, fault.New(fault.Conflict, "an agent is at work here, and its sandbox holds the name %s; try again when it has finished", path)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644) //nolint:gosec // It holds no secret, and is meant to be shared.
	if errors.Is(err, fs.ErrExist) {
		return nil, fault.New(fault.Conflict, "%s is already there; edit it, or remove it first", path)
	} else if err != nil {
		return nil, err
	}
	_, err = file.Write(content)
	return notes, errors.Join(err, file.Close())
}
