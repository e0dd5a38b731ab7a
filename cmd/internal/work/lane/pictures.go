package lane

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/work/driver"
	"agentboard/cmd/internal/work/picture"
)

// A message holds no more than this, which keeps it within a line of the programs' protocols.
const mostPictures, mostPictureBytes = 20, 8 << 20

// pictures gives a conversation each image that is attached to its card, to the card's parent or to the card that it
// reviews, once.
type pictures struct {
	launch
	// shown are the ids of those that the conversation has had.
	shown []string
}

func (l launch) pictures(resumed bool) *pictures {
	p := &pictures{launch: l}
	if resumed {
		l.memory.Recall(&p.shown, p.key()...)
	}
	return p
}

func (p *pictures) key() []string { return append(p.conversationKey(), "pictures") }

// addTo makes a message of a text and the images that are new. Once the agent has it, the caller calls taken.
func (p *pictures) addTo(ctx context.Context, text string) (message driver.Message, taken func()) {
	files, err := p.unseen(ctx)
	if err != nil && ctx.Err() == nil {
		p.remark("The card's pictures cannot be listed: " + err.Error())
	}
	var ids, names, leftOut []string
	room := mostPictureBytes
	for _, file := range files {
		ids = append(ids, file.Id)
		name := fmt.Sprintf("%q (attachment %s)", file.Name, file.Id)
		image, err := p.load(ctx, file)
		if err == nil && (len(names) == mostPictures || len(image.Base64) > room) {
			err = fmt.Errorf("a message holds %d pictures and %d MB at most", mostPictures, mostPictureBytes>>20)
		}
		if err != nil {
			leftOut = append(leftOut, fmt.Sprintf("The picture %s is not shown: %v.", name, err))
			continue
		}
		room -= len(image.Base64)
		names, message.Pictures = append(names, name), append(message.Pictures, image)
	}
	notes := leftOut
	if len(names) > 0 {
		notes = slices.Insert(notes, 0, "Pictures with this message, in order: "+strings.Join(names, ", ")+".")
	}
	message.Text = strings.Join(append([]string{text}, notes...), "\n\n")
	return message, func() {
		for _, note := range notes {
			p.output.Step(driver.Step{Kind: driver.Note, Text: note})
		}
		p.shown = append(p.shown, ids...)
		p.memory.Keep(p.shown, p.key()...)
	}
}

// unseen puts the card's own first. It passes over those that the agent itself has attached while working on it.
func (p *pictures) unseen(ctx context.Context) ([]client.Attachment, error) {
	answer, err := client.AttachmentsAround(ctx, p.own.WithToken(p.Token), p.won.Card.Id)
	if err != nil || answer.Card == nil {
		return nil, err
	}
	files := slices.DeleteFunc(answer.Card.Attachments, func(file client.Attachment) bool {
		return file.UploadedBy.Name == p.won.Run.Agent.Name && file.CreatedAt.After(p.won.Card.CreatedAt)
	})
	if subjects := answer.Card.DependsOn.Nodes; p.won.Card.Kind == client.CardKindReview && len(subjects) > 0 {
		files = append(files, subjects[0].Attachments...)
	}
	files = append(files, client.Value(answer.Card.Parent).Attachments...)
	return slices.DeleteFunc(files, func(file client.Attachment) bool {
		return !picture.IsImage(file.Name) || slices.Contains(p.shown, file.Id)
	}), nil
}

func (p *pictures) load(ctx context.Context, file client.Attachment) (picture.Picture, error) {
	content, err := client.Download(ctx, p.own.WithToken(p.Token), &file)
	if err != nil {
		return picture.Picture{}, err
	}
	return picture.New(content)
}
