package hermes

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"
	"syscall"

	"agentboard/cmd/internal/imports/records"
)

const (
	attachmentPiece = 1 << 20
	logPiece        = 4096
)

// open returns the first of some files that is in one of the board's folders, or nil. A path in a database may have
// been written by anyone, so no file is opened outside those folders, not through a link either.
func (b *Board) open(names ...string) *os.File {
	for _, dir := range b.Files {
		root, err := os.OpenRoot(dir)
		if err != nil {
			continue
		}
		defer root.Close()
		for _, name := range names {
			// Without O_NONBLOCK, opening a named pipe would wait for ever.
			file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
			if err != nil {
				continue
			}
			if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
				return file
			}
			_ = file.Close()
		}
	}
	return nil
}

// baseName is the last element of a path from any system.
func baseName(name string) string { return name[strings.LastIndexAny(name, `/\`)+1:] }

func (c *card) attach() {
	if len(c.attachments) > 0 {
		set(c.original, "attachments", c.attachments)
	}
	for _, attachment := range c.attachments {
		name, stored := baseName(attachment.text("filename")), baseName(attachment.text("stored_path"))
		folder := path.Join("attachments", baseName(c.id()))
		file := c.board.open(folder+"/"+stored, folder+"/"+name)
		if file == nil {
			c.repair(fmt.Sprintf("its attachment %.80q was left out, since the file is not in %s", cmp.Or(name, stored), folder))
			continue
		}
		c.serial++
		r := records.Attachment{
			ID: c.serial, Card: c.record.ID, Name: cmp.Or(name, stored), UploadedBy: c.author(attachment.text("uploaded_by")),
			CreatedAt: c.orCreation(c.time(attachment, "created_at")),
		}
		c.out.Fail(errors.Join(c.pieces(&r, file), file.Close()))
		c.out.Add(r)
	}
}

func (c *card) pieces(r *records.Attachment, file io.Reader) error {
	hash := sha256.New()
	for {
		piece, err := io.ReadAll(io.LimitReader(file, attachmentPiece))
		if err != nil || len(piece) == 0 {
			r.SHA256 = hex.EncodeToString(hash.Sum(nil))
			return err
		}
		hash.Write(piece)
		c.out.Add(records.Piece{Attachment: r.ID, Start: r.Size, Bytes: `\x` + hex.EncodeToString(piece)})
		r.Size += int64(len(piece))
	}
}

// log gives a run the card's log, of which Hermes keeps one for all its runs, and returns its size.
func (c *card) log(run int64) (size int) {
	file := c.board.open("logs/" + baseName(c.id()) + ".log")
	if file == nil {
		return 0
	}
	defer file.Close()
	var piece []byte
	for in := bufio.NewReader(file); ; {
		r, _, err := in.ReadRune() // Invalid UTF-8 reads as U+FFFD.
		if err == nil {
			piece = append(piece, string(cmp.Or(r, '\ufffd'))...)
		}
		if len(piece) >= logPiece || err != nil && len(piece) > 0 {
			c.out.Add(records.Log{Run: run, Start: size, Text: string(piece)})
			size, piece = size+len(piece), piece[:0]
		}
		if err != nil {
			if !errors.Is(err, io.EOF) {
				c.out.Fail(err)
			}
			return size
		}
	}
}
