package display

import (
	"cmp"
	"fmt"
	"strings"

	"agentboard/cmd/internal/client"
)

func (p *page) process(card *client.CardDetail) {
	var boards []string
	for _, board := range card.Placements {
		boards = append(boards, board.Slug)
	}
	p.fact("Column", client.Value(card.ColumnName))
	p.fact("Also on", strings.Join(boards, ", "))
	p.fact("Flow", client.Value(card.Flow))
	p.fact("Labels", Labels(card.Labels))
	if card.Parent != nil {
		p.fact("Part of", reference(*card.Parent))
	}
	p.fact("Ext", Cut(string(client.Value(card.Ext)), shownCommentChars))
}

func (p *page) relations(card *client.CardDetail) {
	progress := client.Value(card.Progress)
	p.links(fmt.Sprintf("Children (%d of %d done)", progress.Done, progress.Total), card.Children, 0)
	p.links("Relates to", card.Relates, 0)
	p.links("Duplicates", card.Duplicates, 0)
	p.links("Duplicated by", card.DuplicatedBy, 0)
}

// Labels lists labels by name.
func Labels(labels []client.Label) string {
	names := make([]string, len(labels))
	for i, label := range labels {
		names[i] = label.Name
	}
	return strings.Join(names, ", ")
}

// Moves lists the columns that a card may be moved to.
func Moves(moves []client.Move) string {
	names := make([]string, len(moves))
	for i, move := range moves {
		names[i] = move.Column
		if move.Force {
			names[i] += " (force)"
		}
	}
	return cmp.Or(strings.Join(names, ", "), "none")
}
