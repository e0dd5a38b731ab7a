package repo

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/plaintext"
)

// Together, as JSON, these keep a submission within a request's 1 MiB.
const (
	mostCommits     = 200
	mostFiles       = 2000
	fileListBytes   = 200_000
	patchBytes      = 350_000
	roundPatchBytes = 150_000
	oneFileBytes    = 100_000
)

// These make a diff the same whatever the person's own settings are.
var diffCommand = []string{"diff-tree", "-r", "--find-renames", "--no-ext-diff", "--no-textconv", "--no-color"}

// Describe says what head changes from where it left the base. previous is the head of the round before, or empty.
func (r *Repo) Describe(ctx context.Context, base, head, previous string) (change client.ChangeSubmitInput, err error) {
	change.Head = head
	if change.Base, err = r.git(ctx, "merge-base", base, head); err != nil {
		return change, UnsavedError(fmt.Sprintf("The branch shares no history with %s. Make the change on top of it.", r.Base))
	}
	log, err := r.git(ctx, "log", "--no-show-signature", fmt.Sprint("--max-count=", mostCommits), "--format=%H%x00%<(100,trunc)%an%x00%<(200,trunc)%s", base+".."+head)
	if err != nil {
		return change, err
	}
	for line := range strings.Lines(log) {
		if parts := strings.Split(line, "\x00"); len(parts) == 3 {
			change.Commits = append(change.Commits, client.CommitInput{Id: parts[0], Author: tidy(parts[1]), Subject: tidy(parts[2])})
		}
	}
	files, patch, err := r.diff(ctx, change.Base, head, patchBytes, nil)
	if err != nil {
		return change, err
	}
	ownFile, _ := filepath.Rel(r.Path, r.FleetFile) // If it is elsewhere, no change has it.
	paths, listed := map[string]bool{}, 0
	for _, file := range files {
		for _, path := range []string{file.Path, client.Value(file.OldPath)} {
			paths[path] = true
			if path != "" && (path == ownFile || strings.EqualFold(filepath.Base(path), "board.yaml")) {
				change.NeedsPerson = new(true)
			}
		}
		if listed += encodedSize(file); listed < fileListBytes && len(change.Files) < mostFiles {
			change.Files = append(change.Files, file)
		}
	}
	change.FileCount, change.Patch = new(len(files)), &patch
	if previous == "" || !r.has(ctx, previous) {
		return change, nil
	}
	// What the base has brought in since is left out, but for the files of this round or the last.
	before, err := r.git(ctx, "diff", "--name-only", "--no-renames", "-z", base+"..."+previous)
	if err != nil {
		return change, err
	}
	for _, path := range fields(before) {
		paths[path] = true
	}
	_, since, err := r.diff(ctx, previous, head, roundPatchBytes, paths)
	change.RoundPatch = &since
	return change, err
}

func tidy(text string) string { return plaintext.Clean(strings.TrimSpace(text)) }

func encodedSize(value any) int {
	encoded, _ := json.Marshal(value) // It is plain data.
	return len(encoded)
}

// diff lists the files that differ, and gives the patch of as many as fit in a budget. With only, others are passed over.
func (r *Repo) diff(ctx context.Context, from, to string, budget int, only map[string]bool) (files []client.ChangedFileInput, patch string, err error) {
	counts, err := r.git(ctx, slices.Concat(diffCommand, []string{"--numstat", "-z", from, to})...)
	if err != nil {
		return nil, "", err
	}
	for rest := fields(counts); len(rest) > 0; rest = rest[1:] {
		parts := strings.SplitN(rest[0], "\t", 3)
		file := client.ChangedFileInput{Path: plaintext.Clean(parts[2]), Binary: parts[0] == "-"}
		file.Added, _ = strconv.Atoi(parts[0]) // A binary file has no counts.
		file.Removed, _ = strconv.Atoi(parts[1])
		if file.Path == "" {
			file.OldPath, file.Path, rest = new(plaintext.Clean(rest[1])), plaintext.Clean(rest[2]), rest[2:]
		}
		files = append(files, file)
	}

	cmd := r.command(ctx, r.store, slices.Concat(diffCommand, []string{"--patch", from, to})...)
	stream, err := cmd.StdoutPipe()
	if err != nil {
		return nil, "", err
	}
	if err := cmd.Start(); err != nil {
		return nil, "", err
	}
	var whole strings.Builder
	next := 0
	readErr := eachFile(stream, func(text []byte, cut bool) {
		if next++; next > len(files) {
			return
		}
		file, cleaned := &files[next-1], plaintext.Clean(string(text))
		switch size := encodedSize(cleaned); {
		case file.Binary || only != nil && !only[file.Path]:
		case cut || size > budget:
			file.LeftOut = true
		default:
			whole.WriteString(cleaned)
			budget -= size
		}
	})
	return files, whole.String(), errors.Join(readErr, cmd.Wait())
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
