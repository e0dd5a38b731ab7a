package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/spf13/cobra"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/client"
	"agentboard/store/fault"
)

func init() {
	register(groupCards, attachVerb, func(a *App) *cobra.Command {
		return noun("attachment", "List, fetch and delete a card's files", attachmentGetVerb(a), attachmentListVerb(a), attachmentDeleteVerb(a))
	})
}

var attachmentTable = table[client.Attachment]{
	columns: []string{"ID", "BYTES", "BY", "AT", "NAME"},
	empty:   "The card has no files. Add one with: board attach CARD FILE",
	row: func(file client.Attachment) []string {
		return []string{file.Id, strconv.FormatInt(file.Size, 10), file.UploadedBy.Name, display.Time(&file.CreatedAt), file.Name}
	},
}

func attachVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "attach [CARD] FILE",
		Short: "Put a file of up to 25 MB on a card",
		Example: `  board attach t_3f9a screenshot.png
  git diff | board attach t_3f9a - --name fix.patch`,
	}
	name := cmd.Flags().String("name", "", "its `NAME` on the card (default the file's own)")
	var key *string
	keyFlag(cmd, &key)
	return a.cardVerb(cmd, func(ctx context.Context, c *client.Client, card string, args []string) error {
		if args[0] == "-" && *name == "" {
			return fault.New(fault.Invalid, "standard input has no name; give one with --name")
		}
		content, err := a.read(ctx, args[0])
		if err != nil {
			return err
		}
		file, err := client.Attach(ctx, c, card, cmp.Or(*name, filepath.Base(args[0])), content, key)
		return attachmentTable.written(a, client.Value(file), err)
	})
}

// attachFlag adds --attach, and returns a function that uploads those files and gives their ids. A repeat with the same
// key gives the same ids, so that the write which names them is a repeat too.
func (a *App) attachFlag(cmd *cobra.Command) func(ctx context.Context, c *client.Client, key *string) ([]string, error) {
	paths := cmd.Flags().StringArray("attach", nil, "put this `FILE` on the card, such as a screenshot; may be repeated")
	return func(ctx context.Context, c *client.Client, key *string) (ids []string, err error) {
		prefix := cmp.Or(client.Value(key), rand.Text())
		for i, path := range *paths {
			content, err := a.read(ctx, path)
			if err != nil {
				return nil, err
			}
			ids = append(ids, fmt.Sprintf("%s/%d", prefix, i))
			if err := client.Upload(ctx, c, ids[i], filepath.Base(path), content); err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
		}
		return ids, nil
	}
}

func attachmentListVerb(a *App) *cobra.Command {
	return a.cardVerb(&cobra.Command{
		Use:     "list [CARD]",
		Aliases: []string{"ls"},
		Short:   "List a card's files, oldest first",
		Example: "  board attachment list t_3f9a",
	}, func(ctx context.Context, c *client.Client, card string, _ []string) error {
		answer, err := client.AttachmentList(ctx, c, card)
		if err != nil {
			return err
		}
		return attachmentTable.list(a, answer.Card.Attachments)
	})
}

func attachmentGetVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "get ID",
		Aliases: []string{"download"},
		Short:   "Save a file in this folder, under its own name",
		Example: "  board attachment get 12\n  board attachment get 12 --output - | git apply",
	}
	output := cmd.Flags().StringP("output", "o", "", "write this `FILE` instead, or - for standard output")
	return a.verb(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		answer, err := client.AttachmentGet(ctx, c, args[0])
		if err != nil {
			return err
		}
		file := answer.Attachment
		content, err := client.Download(ctx, c, file)
		switch {
		case err != nil:
			return err
		case *output == "-" && a.Columns > 0:
			return a.print(file, string(content))
		case *output == "-":
			_, err = a.Out.Write(content)
			return err
		}
		path := cmp.Or(*output, filepath.Base(file.Name))
		if err := save(path, content, *output != ""); err != nil {
			return err
		}
		return a.print(file, "Saved "+path)
	})
}

// save writes a file. A name that someone else chose may not replace one.
func save(path string, content []byte, replace bool) error {
	mode := os.O_EXCL
	if replace {
		mode = os.O_TRUNC
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|mode, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return fault.New(fault.Conflict, "%s exists already; name the file to write with --output", path)
	} else if err != nil {
		return fault.New(fault.Invalid, "cannot write the file: %v", err)
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}

func attachmentDeleteVerb(a *App) *cobra.Command {
	return a.verb(&cobra.Command{
		Use:     "delete ID",
		Aliases: []string{"rm"},
		Short:   "Delete a file for good",
		Example: "  board attachment delete 12",
	}, func(ctx context.Context, c *client.Client, args []string) error {
		answer, err := client.AttachmentDelete(ctx, c, client.AttachmentDeleteInput{Id: args[0]})
		if err != nil {
			return err
		}
		file := &answer.AttachmentDelete.Attachment
		return a.print(file, "Deleted "+file.Name+" from "+file.CardId)
	})
}
