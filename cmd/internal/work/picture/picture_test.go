package picture_test

import (
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"image"
	"image/jpeg"
	"image/png"
	"testing"

	"agentboard/cmd/internal/work/picture"
)

func TestALargePhotographIsShrunkToWhatServicesTake(t *testing.T) {
	noise := image.NewGray(image.Rect(0, 0, 3000, 1500))
	_, _ = rand.Read(noise.Pix)
	var file bytes.Buffer
	if err := jpeg.Encode(&file, noise, nil); err != nil {
		t.Fatal(err)
	}
	made, err := picture.New(file.Bytes())
	if err != nil {
		t.Fatal(err)
	}
	content, _ := base64.StdEncoding.DecodeString(made.Base64)
	size, format, err := image.DecodeConfig(bytes.NewReader(content))
	if err != nil || size.Width != 2000 || size.Height != 1000 || made.MediaType != "image/"+format || len(made.Base64) > 5_000_000 {
		t.Errorf("got a %s of %d by %d in %d bytes, as %s (%v)", format, size.Width, size.Height, len(made.Base64), made.MediaType, err)
	}
}

func TestAnImageThatIsCutShortIsRefused(t *testing.T) {
	var file bytes.Buffer
	if err := png.Encode(&file, image.NewGray(image.Rect(0, 0, 100, 100))); err != nil {
		t.Fatal(err)
	}
	if _, err := picture.New(file.Bytes()[:file.Len()-20]); err == nil {
		t.Error("it was taken")
	}
}
