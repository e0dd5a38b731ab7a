package display

import (
	"cmp"
	"fmt"
	"strings"

	"agentboard/cmd/internal/cli/scalar"
	"agentboard/cmd/internal/client"
)

// Cost writes a sum, and marks it if it is estimated or incomplete.
func Cost(c client.Cost) string {
	switch {
	case c.Usd == nil || c.Partial && *c.Usd == 0:
		return "Unknown"
	case c.Partial && c.Estimated:
		return "At least about " + Dollars(c.Usd)
	case c.Partial:
		return "At least " + Dollars(c.Usd)
	case c.Estimated:
		return "About " + Dollars(c.Usd)
	default:
		return Dollars(c.Usd)
	}
}

// spentCost is a card's cost among its other totals. It is empty if the card has surely cost nothing.
func spentCost(c client.Cost) string {
	switch {
	case c.Partial && client.Value(c.Usd) == 0:
		return "cost unknown"
	case client.Value(c.Usd) == 0:
		return ""
	default:
		return strings.ToLower(Cost(c))
	}
}

// CapSubject says what a cap is on.
func CapSubject(k client.Cap) string {
	return cmp.Or(client.Value(k.Agent), around("project ", client.Value(k.Project), ""), around("board ", client.Value(k.Board), ""), "everything")
}

// CapLine is a cap in one line of prose.
func CapLine(k client.Cap) string {
	return fmt.Sprintf("%s a %s on %s", Dollars(&k.Usd), scalar.Spell(k.Per), CapSubject(k))
}

// Unseen warns of the agents whose cost a cap may not see, or is empty.
func Unseen(k client.Cap) string {
	return around("The cap of "+CapLine(k)+" counts only the costs that agents tell, and may get none from: ", strings.Join(k.UnseenAgents, ", "),
		". If an agent's program tells only tokens, give its model's `prices` in board.yaml.")
}

// Digest cuts each line's text to most characters. With a site, each card is a link there.
func Digest(digest client.Digest, most int, site string) string {
	var out strings.Builder
	spend := digest.Spend
	fmt.Fprintf(&out, "Spent since %s: %s. Runs: %d.", Time(&digest.Since), Cost(spend.Cost), spend.Runs)
	if spend.RunsWithoutCost > 0 {
		fmt.Fprintf(&out, " %d of them reported no cost.", spend.RunsWithoutCost)
	}
	out.WriteString("\n")
	for i, group := range digest.Groups {
		if group.Goal != nil {
			fmt.Fprintf(&out, "\n%s\n", goalLine(*group.Goal))
		} else if i > 0 {
			out.WriteString("\nOutside any goal\n")
		}
		out.WriteString(digestSections(group.Sections, most, site))
	}
	return out.String()
}

func digestSections(sections []client.DigestSection, most int, site string) string {
	var out strings.Builder
	for _, section := range sections {
		fmt.Fprintf(&out, "\n%s (%d)\n", section.Title, section.Count)
		for _, line := range section.Lines {
			card := client.Value(line.Card)
			room := most
			if line.Card == nil {
				room = 2 * most // It has no title beside it, and no link to the rest.
			}
			words := join(" — ", Cut(Line(card.Title), most/2), Cut(Line(client.Value(line.Text)), room))
			if site == "" {
				fmt.Fprintf(&out, "  %s\n", join("  ", card.Id, words))
			} else {
				fmt.Fprintf(&out, "• %s\n", join(" ", words, around(site+"/cards/", card.Id, "")))
			}
		}
		if more := section.Count - len(section.Lines); more > 0 {
			fmt.Fprintf(&out, "  and %d more\n", more)
		}
	}
	return out.String()
}
