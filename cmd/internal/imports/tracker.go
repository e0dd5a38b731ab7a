package imports

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"

	"agentboard/cmd/internal/cli/scalar"
	"agentboard/cmd/internal/imports/hermes"
	"agentboard/cmd/internal/imports/trackers"
	"agentboard/store/fault"
	"agentboard/store/recur"
)

// whatWeRead ends the refusal of a source that no reader claims.
const whatWeRead = "We read beads' `bd export`, Task Master's tasks.json, Backlog.md's tasks, GitHub's issues as JSON, Jira's and Linear's CSV, a Trello board's JSON, " +
	"any CSV with a title column (--column title=HEADER names it), a Markdown task list, Hermes's kanban.db, archive or --json output, and `board export`"

var errTooLarge = fault.New(fault.TooLarge, "this is over the limit of %d MiB; export it in parts", trackers.MaxBytes>>20)

// beginsAsHermes is for a first card that is longer than what is sniffed.
var beginsAsHermes = regexp.MustCompile(`^[\s\[]*\{\s*("task"\s*:\s*\{\s*)?"id"\s*:\s*"t_[0-9a-f]+"`).Match

func isHermes(start []byte) bool {
	first, _, err := newSplitter(bufio.NewReader(bytes.NewReader(start))).next()
	return err == nil && hermes.Claims(first) || err != nil && beginsAsHermes(start)
}

// readText reads what is not surely Hermes's or an export. size is 0 where it is not known.
func (r *reader) readText(ctx context.Context, name string, size int64, in io.Reader) error {
	if size > trackers.MaxBytes {
		return errTooLarge
	}
	content, err := io.ReadAll(io.LimitReader(in, trackers.MaxBytes+1))
	if err != nil {
		return err
	} else if len(content) > trackers.MaxBytes {
		return errTooLarge
	}
	source, asked := trackers.Open(content, r.Options.Options), r.From
	source.Path = name
	format := source.Format()
	if slices.Contains(trackers.Formats(), asked) && source.Fits(asked) || format == "" && len(r.Columns) > 0 && asked == "" {
		format = cmp.Or(asked, "csv")
	}
	if format == "" { // This finds what is wrong with it as JSON, if anything, and says that it is not Hermes's either.
		return r.readHermesJSON(ctx, name, bufio.NewReader(bytes.NewReader(content)))
	} else if err := r.require(format); err != nil {
		return err
	}
	if r.backlog == nil {
		r.backlog = &trackers.Backlog{Options: r.Options.Options}
	}
	return r.backlog.Add(source, format)
}

// Choices are the options that a person types.
type Choices struct {
	From, Zone, Dates string
	Columns           []string
}

// Options checks them. The zone is at first this machine's.
func (c Choices) Options() (o Options, err error) {
	if o.Zone, err = recur.Zone(cmp.Or(c.Zone, scalar.LocalZone())); err != nil {
		return o, err
	}
	if c.From != "" {
		if o.From, err = scalar.Word("the format", c.From, Formats); err != nil {
			return o, err
		}
	}
	if c.Dates != "" {
		if o.Dates, err = scalar.Word("the order of dates", c.Dates, []trackers.DateOrder{trackers.DayFirst, trackers.MonthFirst}); err != nil {
			return o, err
		}
	}
	if o.Columns, err = trackers.ParseColumns(c.Columns); err != nil {
		return o, fault.New(fault.Invalid, "%v", err)
	}
	return o, nil
}

func unknown(what string) error { return fmt.Errorf("%s. %s", what, whatWeRead) }
