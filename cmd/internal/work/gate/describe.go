package gate

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/work/git"
	"agentboard/cmd/internal/work/workspace"
	"agentboard/store/pgtext"
)

// Together, as JSON, these keep a submission within a request's 1 MiB.
const (
	mostCommits     = 200
	mostFiles       = 2000
	fileListBytes   = 200_000
	roundListBytes  = 50_000
	patchBytes      = 350_000
	roundPatchBytes = 150_000
	oneFileBytes    = 100_000
)

// These make a diff the same whatever the person's own settings are.
var diffCommand = []string{"diff-tree", "-r", "--find-renames", "--no-ext-diff", "--no-textconv", "--no-color", "--ignore-submodules=none"}

// describe says what head changes from base. last is the card's change as the board has it, if it has one.
func (g *Gate) describe(ctx context.Context, card, base, head string, last client.ChangeRef) (change client.ChangeSubmitInput, err error) {
	store := g.Repo().Store
	change.Base, change.Head = store.Commit(ctx, base), head
	commits, err := store.List(ctx, "log", "-z", "--first-parent", fmt.Sprint("--max-count=", mostCommits), "--format=%H%n%<(100,trunc)%an%n%<(200,trunc)%s", base+".."+head)
	if err != nil {
		return change, err
	}
	for _, commit := range commits {
		if parts := strings.Split(commit, "\n"); len(parts) == 3 {
			change.Commits = append(change.Commits, client.CommitInput{Id: parts[0], Author: tidy(parts[1]), Subject: tidy(parts[2])})
		}
	}
	below, err := g.Repo().StandsOn(ctx, card, change.Base)
	if err != nil {
		return change, err
	}
	for _, lower := range below {
		change.StandsOn = append(change.StandsOn, client.LandingChangeInput{Card: lower.Card, Head: lower.Head})
	}
	files, patch, err := g.diff(ctx, base, head, patchBytes)
	if err != nil {
		return change, err
	}
	change.Files, change.FileCount, change.Patch = listed(files, fileListBytes), new(len(files)), &patch
	if path := g.guardedPath(files); path != "" {
		change.NeedsPerson, change.Note = new(true), new(fmt.Sprintf("It changes %s, so a person must review it.", path))
	}
	before, err := g.lastRound(ctx, card, change.Base, last)
	if err != nil || before == "" {
		return change, err
	}
	files, since, err := g.diff(ctx, before, head, roundPatchBytes)
	change.RoundFiles, change.RoundPatch = listed(files, roundListBytes), &since
	return change, err
}

// guardedPath is a file of the change that says what workers may do or get, or "" if it has none. These are the files
// that only this machine knows of. The board itself asks for a person when any file is named board.yaml.
func (g *Gate) guardedPath(files []client.ChangedFileInput) string {
	guarded := append(pathsWithin(g.Repo().Path, g.FleetFile), workspace.IncludeFile)
	for _, file := range files {
		for _, path := range []string{file.Path, client.Value(file.OldPath)} {
			isPath := func(other string) bool { return strings.EqualFold(other, path) }
			if slices.ContainsFunc(guarded, isPath) {
				return path
			}
		}
	}
	return ""
}

// pathsWithin returns a file's path from the top of a repository, and its target's if it is a symbolic link. git gives
// top with its links resolved. A path that leads out of the repository is in no change.
func pathsWithin(top, file string) (paths []string) {
	folder, _ := filepath.EvalSymlinks(filepath.Dir(file)) // After an error it is empty, and Rel refuses it.
	target, _ := filepath.EvalSymlinks(file)
	for _, path := range []string{filepath.Join(folder, filepath.Base(file)), target} {
		if relative, err := filepath.Rel(top, path); err == nil {
			paths = append(paths, relative)
		}
	}
	return paths
}

// lastRound is the change that was last reviewed, as it would be on a newer base, or "" if there was none. So what the
// base has brought since is in both rounds, and is not shown as the worker's.
func (g *Gate) lastRound(ctx context.Context, card, base string, last client.ChangeRef) (tree string, err error) {
	repo, reviewed := g.Repo(), client.Value(last.CheckedHead)
	if reviewed == "" || last.State == client.ChangeStateLanded || repo.Store.Commit(ctx, reviewed) == "" {
		return "", nil
	}
	tree, _, err = repo.Replay(ctx, base, repo.BaseOf(ctx, card, reviewed, last.Base, last.Base), reviewed)
	return tree, err
}

// listed is as many of some files as fit in a budget.
func listed(files []client.ChangedFileInput, budget int) []client.ChangedFileInput {
	fitting := []client.ChangedFileInput{}
	for _, file := range files[:min(len(files), mostFiles)] {
		if budget -= encodedSize(file); budget < 0 {
			break
		}
		fitting = append(fitting, file)
	}
	return fitting
}

func tidy(text string) string { return pgtext.Clean(strings.TrimSpace(text)) }

func encodedSize(value any) int {
	encoded, _ := json.Marshal(value) // It is plain data.
	return len(encoded)
}

// diff lists the files that differ, and gives the patch of as many as fit in a budget. The protected ones come first in
// both, so that no others can crowd them out.
func (g *Gate) diff(ctx context.Context, from, to string, budget int) (files []client.ChangedFileInput, patch string, err error) {
	store := g.Repo().Store.Set("core.attributesFile", os.DevNull)
	if files, err = changedFiles(ctx, store, from, to); err != nil {
		return nil, "", err
	}
	touched, err := g.Repo().Matching(ctx, g.Protect, from, to)
	if err != nil {
		return nil, "", err
	}
	protected := map[string]bool{}
	for _, entry := range touched {
		protected[pgtext.Clean(entry.Path)] = true
	}
	isProtected := func(file client.ChangedFileInput) bool {
		return protected[file.Path] || protected[client.Value(file.OldPath)]
	}
	var whole strings.Builder
	for _, wanted := range []bool{true, false} {
		if wanted && len(touched) == 0 {
			continue
		}
		next := 0
		err := store.Read(ctx, func(stream io.Reader) error {
			return eachFile(stream, func(text []byte, cut bool) {
				if next++; next > len(files) || isProtected(files[next-1]) != wanted {
					return
				}
				file, cleaned := &files[next-1], pgtext.Clean(string(text))
				switch size := encodedSize(cleaned); {
				case file.Binary:
				case cut || size > budget:
					file.LeftOut = true
				default:
					whole.WriteString(cleaned)
					budget -= size
				}
			})
		}, slices.Concat(diffCommand, []string{"--patch", from, to})...)
		if err != nil {
			return nil, "", err
		}
	}
	var first []client.ChangedFileInput
	for _, file := range files {
		if file.Protected = new(true); isProtected(file) {
			first = append(first, file)
		}
	}
	return append(first, slices.DeleteFunc(files, isProtected)...), whole.String(), nil
}

// changedFiles reads git's raw lines, which have the modes and the names, and then its counts, in the same order.
func changedFiles(ctx context.Context, store git.Git, from, to string) (files []client.ChangedFileInput, err error) {
	rest, err := store.List(ctx, slices.Concat(diffCommand, []string{"--raw", "--numstat", "-z", from, to})...)
	if err != nil {
		return nil, err
	}
	for len(rest) > 0 && strings.HasPrefix(rest[0], ":") {
		columns, file := strings.Fields(rest[0][1:]), client.ChangedFileInput{}
		if columns[0] != columns[1] && columns[0] != git.ModeAbsent && columns[1] != git.ModeAbsent {
			file.OldMode, file.NewMode = &columns[0], &columns[1]
		}
		if strings.HasPrefix(columns[4], "R") {
			file.OldPath, rest = new(pgtext.Clean(rest[1])), rest[1:]
		}
		file.Path, rest = pgtext.Clean(rest[1]), rest[2:]
		files = append(files, file)
	}
	for i := range files {
		counts := strings.SplitN(rest[0], "\t", 3)
		files[i].Binary = counts[0] == "-"
		files[i].Added, _ = strconv.Atoi(counts[0]) // A binary file has no counts.
		files[i].Removed, _ = strconv.Atoi(counts[1])
		if rest = rest[1:]; files[i].OldPath != nil {
			rest = rest[2:]
		}
	}
	return files, nil
}

// eachFile splits a patch by file, in bounded memory. A file that changes its type has two parts with one heading.
func eachFile(patch io.Reader, take func(text []byte, cut bool)) error {
	var text, heading []byte
	lines, cut, atStart := bufio.NewReaderSize(patch, 64<<10), false, true
	for {
		piece, err := lines.ReadSlice('\n')
		if atStart && bytes.HasPrefix(piece, []byte("diff --git ")) && !bytes.Equal(piece, heading) {
			if heading != nil {
				take(text, cut)
			}
			text, heading, cut = text[:0], slices.Clone(piece), false
		}
		if cut = cut || len(text)+len(piece) > oneFileBytes; !cut {
			text = append(text, piece...)
		}
		if atStart = err == nil; errors.Is(err, io.EOF) {
			if heading != nil {
				take(text, cut)
			}
			return nil
		} else if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}
