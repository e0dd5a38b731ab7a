// Package picture makes an image file fit to be sent to a model. A service refuses an image that is damaged or too
// large, and with it every later request of that conversation, so each is decoded and written anew.
package picture

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/color"
	"path"
	"slices"
	"strings"

	"github.com/disintegration/imaging"
	_ "golang.org/x/image/webp" // imaging registers the other formats.
)

const (
	// mostSide is the least of the services' limits, in pixels.
	mostSide = 2000
	// mostPixels bounds the memory that decoding takes.
	mostPixels = 100_000_000
	// mostLossless is the size in bytes above which an image is sent as a JPEG.
	mostLossless = 1 << 20
)

// Picture is an image as models take it.
type Picture struct{ MediaType, Base64 string }

// IsImage reports whether a file's name is that of an image which both New and a browser can read.
func IsImage(name string) bool {
	return slices.Contains([]string{".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp"}, strings.ToLower(path.Ext(name)))
}

// New turns a photograph the right way up, shrinks what is too large, and leaves out all metadata.
func New(content []byte) (Picture, error) {
	size, _, err := image.DecodeConfig(bytes.NewReader(content))
	if err != nil {
		return Picture{}, err
	} else if size.Width*size.Height > mostPixels {
		return Picture{}, fmt.Errorf("it has %d by %d pixels, and the most is %d in all", size.Width, size.Height, mostPixels)
	}
	decoded, err := imaging.Decode(bytes.NewReader(content), imaging.AutoOrientation(true))
	if err != nil {
		return Picture{}, err
	}
	fitted := imaging.Fit(decoded, mostSide, mostSide, imaging.Linear)
	var encoded bytes.Buffer
	mediaType, err := "image/png", imaging.Encode(&encoded, fitted, imaging.PNG)
	if encoded.Len() > mostLossless {
		encoded.Reset()
		onWhite := imaging.Overlay(imaging.New(fitted.Rect.Dx(), fitted.Rect.Dy(), color.White), fitted, image.Point{}, 1)
		mediaType, err = "image/jpeg", imaging.Encode(&encoded, onWhite, imaging.JPEG, imaging.JPEGQuality(80))
	}
	return Picture{mediaType, base64.StdEncoding.EncodeToString(encoded.Bytes())}, err
}
