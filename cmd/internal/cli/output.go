package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/client"
)

// note writes a line for the person, on standard error, where it stays out of a script's way.
func (a *App) note(format string, args ...any) {
	_, _ = fmt.Fprintln(a.Err, display.Text(fmt.Sprintf(format, args...)))
}

// print writes value with --json, and otherwise text.
func (a *App) print(value any, text string) error {
	if a.json {
		return a.printJSON(value)
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	_, err := io.WriteString(a.Out, display.Text(text))
	return err
}

func (a *App) printJSON(value any) error {
	line, err := display.JSON(value)
	if err != nil {
		return err
	}
	if a.Columns > 0 {
		var indented bytes.Buffer
		if err := json.Indent(&indented, line, "", "  "); err != nil {
			return err
		}
		line = indented.Bytes()
	}
	_, err = a.Out.Write(line)
	return err
}

// printCard shows a card as a write left it.
func (a *App) printCard(card client.Card, err error) error {
	if err != nil {
		return err
	}
	if a.Columns > 0 {
		return a.print(&card, display.CardLine(card.CardSummary))
	}
	return cardTable.one(a, &card, card.CardSummary)
}

// eachCard applies a write to cards in turn, and stops at the first refusal. With --json, each card
// is an object of its own.
func (a *App) eachCard(cards []string, write func(card string) (client.Card, error)) error {
	for _, card := range cards {
		if err := a.printCard(write(card)); err != nil {
			return err
		}
	}
	return nil
}

func yes(flag bool, word string) string {
	if flag {
		return word
	}
	return ""
}
