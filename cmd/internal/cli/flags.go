package cli

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"agentboard/cmd/internal/cli/scalar"
	"agentboard/store/fault"
)

// choicesNote is the annotation in which a flag keeps its valid words, for completion.
const choicesNote = "choices"

// The flags in this file fill the nullable fields of an operation's input, which stay nil unless the
// flag is given. In a usage text, the `WORD` in backquotes names the value in the help.

// setter is a flag that hands its value to a function.
type setter struct {
	kind string
	set  func(string) error
}

func (s setter) String() string { return "" }
func (s setter) Type() string   { return s.kind }

func (s setter) Set(text string) error {
	err := s.set(text)
	if refusal, ok := errors.AsType[*fault.Error](err); ok {
		return errors.New(refusal.Message)
	}
	return err
}

func optionalFlag[T any](cmd *cobra.Command, field **T, name, usage string, read func(string) (T, error)) *pflag.Flag {
	return cmd.Flags().VarPF(setter{kind: "value", set: func(text string) error {
		value, err := read(text)
		*field = &value
		return err
	}}, name, "", usage)
}

func textFlag(cmd *cobra.Command, field **string, name, usage string) {
	optionalFlag(cmd, field, name, usage, func(text string) (string, error) { return text, nil })
}

func numberFlag[T int | int64](cmd *cobra.Command, field **T, name, usage string) {
	optionalFlag(cmd, field, name, usage, func(text string) (T, error) {
		n, err := scalar.Number(text)
		return T(n), err
	})
}

func boolFlag(cmd *cobra.Command, field **bool, name, usage string) {
	flag := optionalFlag(cmd, field, name, usage, scalar.Bool)
	flag.Value, flag.NoOptDefVal = setter{kind: "bool", set: flag.Value.Set}, "true"
}

func wordFlag[T ~string](cmd *cobra.Command, field **T, name, usage string, choices []T) {
	words := scalar.SpellAll(choices)
	flag := optionalFlag(cmd, field, name, usage+": "+strings.Join(words, ", "), func(text string) (T, error) {
		return scalar.Word(name, text, choices)
	})
	flag.Annotations = map[string][]string{choicesNote: words}
}

// timeFlag takes scalar.Future or scalar.Past.
func timeFlag(cmd *cobra.Command, field **time.Time, name, usage string, read func(string, time.Time) (time.Time, error)) {
	optionalFlag(cmd, field, name, usage, func(text string) (time.Time, error) { return read(text, time.Now()) })
}

// durationFlag fills a field that counts whole units, such as leaseSeconds. A bare number is in those units.
func durationFlag(cmd *cobra.Command, field **int, name, usage string, unit time.Duration) {
	optionalFlag(cmd, field, name, usage, func(text string) (int, error) {
		if count, err := strconv.Atoi(text); err == nil {
			return count, nil
		}
		length, err := scalar.Duration(text)
		return int(math.Ceil(float64(length) / float64(unit))), err
	})
}

// listFlag may be repeated, and takes commas. Given as "", it is an empty list.
func listFlag(cmd *cobra.Command, field *[]string, name, usage string) {
	cmd.Flags().Var(setter{kind: "value", set: func(text string) error {
		*field = append([]string{}, *field...)
		for item := range strings.SplitSeq(text, ",") {
			item = strings.TrimSpace(item)
			if item != "" {
				*field = append(*field, item)
			}
		}
		return nil
	}}, name, usage)
}

// clearFlag names fields to empty by their flags' names, and gives the API its own names for them.
func clearFlag(cmd *cobra.Command, field *[]string, fields map[string]string) {
	flags := slices.Sorted(maps.Keys(fields))
	flag := cmd.Flags().VarPF(setter{kind: "value", set: func(text string) error {
		names, err := scalar.Words("field", text, flags)
		for _, name := range names {
			*field = append(*field, fields[name])
		}
		return err
	}}, "clear", "", "empty a `FIELD`: "+strings.Join(flags, ", "))
	flag.Annotations = map[string][]string{choicesNote: flags}
}

func keyFlag(cmd *cobra.Command, field **string) {
	textFlag(cmd, field, "idempotency-key", "for 24 hours, a repeat with this `KEY` gets the first answer and does nothing more")
}

func versionFlag(cmd *cobra.Command, field **int) {
	numberFlag(cmd, field, "if-version", "refuse if it is no longer at version `N`")
}

// synonyms lets flags be typed under other names, which the help does not list.
func synonyms(cmd *cobra.Command, names map[string]string) {
	cmd.Flags().SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(cmp.Or(names[name], name))
	})
}

// requireChange refuses an edit that was given no flag to act on.
func requireChange(cmd *cobra.Command) {
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		changes := cmd.Flags().NFlag()
		for _, name := range []string{"json", "if-version"} {
			if cmd.Flags().Changed(name) {
				changes--
			}
		}
		if changes == 0 {
			return fault.New(fault.Invalid, "say what to change; `%s --help` lists the flags", cmd.CommandPath())
		}
		return nil
	}
}
