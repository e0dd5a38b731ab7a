package gate_test

import (
	"fmt"
	"testing"

	"github.com/Khan/genqlient/graphql"

	"agentboard/cmd/internal/client"
)

// images gives the content of a change's old and new images by their paths, and how many attachments its card lists.
func (r *rig) images(card string) string {
	var answer struct {
		Card struct {
			Attachments []client.Attachment
			Change      map[string][]client.Attachment
		}
	}
	query := fmt.Sprintf(`{ card(id: %q) { attachments { id } change { oldImages { name path sha256 } newImages { name path sha256 } } } }`, card)
	r.check(r.owner.MakeRequest(r.t.Context(), &graphql.Request{Query: query}, &graphql.Response{Data: &answer}))
	contents := map[string]string{}
	for side, images := range answer.Card.Change {
		for _, image := range images {
			content, err := client.Download(r.t.Context(), r.owner, &image)
			r.check(err)
			contents[side[:3]+" "+image.Name] = string(content)
		}
	}
	return fmt.Sprint(contents, len(answer.Card.Attachments))
}

func TestAChangeHoldsItsImagesAsTheyWereAndAsTheyAre(t *testing.T) {
	r := newRig(t, options{script: "printf red > logo.png; printf gone > 'a *.svg'; printf same > was.gif; save Images"})
	card := r.give("Draw", "printf blue > logo.png; rm 'a *.svg'; mv was.gif is.gif; printf added > b.JPG; ln -s cart link.png")
	r.want("the images", r.images(card),
		"map[new b.JPG:added new is.gif:same new logo.png:blue old a *.svg:gone old is.gif:same old logo.png:red] 0")

	r.person("git checkout -q board/" + card + "; git checkout -q main .; git rm -q is.gif link.png; save Less; git checkout -q main")
	r.tend()
	r.want("the images after a person's commit", r.images(card), "map[new b.JPG:added] 0")
}
