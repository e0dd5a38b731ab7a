package gate

import (
	"cmp"
	"context"
	"crypto/rand"
	"path"
	"slices"
	"strings"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/work/picture"
)

// The board keeps this much of a change's images. The branch has the rest.
const mostImages, mostImageBytes = 20, 5 << 20

// uploadImages sends the board each changed image as it was and as it is, and names the uploads in the change's files.
func (g *Gate) uploadImages(ctx context.Context, board *client.Client, change client.ChangeSubmitInput) (err error) {
	upload := func(commit, path string) (id *string, err error) {
		content, err := g.Repo().Content(ctx, commit, path, mostImageBytes)
		if err != nil || len(content) == 0 {
			return nil, err
		}
		id = new(rand.Text())
		return id, client.Upload(ctx, board, *id, "image", content)
	}
	images := 0
	for i := range change.Files {
		file := &change.Files[i]
		if images == mostImages || !isDrawn(file.Path) {
			continue
		}
		images++
		if file.OldImage, err = upload(change.Base, cmp.Or(client.Value(file.OldPath), file.Path)); err != nil {
			return err
		}
		if file.NewImage, err = upload(change.Head, file.Path); err != nil {
			return err
		}
	}
	return nil
}

// isDrawn reports whether a browser draws a file of that name as an image.
func isDrawn(name string) bool {
	return picture.IsImage(name) || slices.Contains([]string{".svg", ".ico", ".avif"}, strings.ToLower(path.Ext(name)))
}
