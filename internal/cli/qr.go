package cli

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/foundation/qr"
	"github.com/shorthop/shorthop/internal/link"
)

type qrCommand struct {
	linkArgument

	Output string `short:"o" placeholder:"FILE" help:"Write the image here. Without it, a terminal gets a drawing and a pipe gets the image."`
	Format string `enum:",png,svg" default:"" placeholder:"png|svg" help:"By default, svg for a file named so and otherwise png."`
	Size   int    `placeholder:"PIXELS" help:"The image's width and height."`
	Track  bool   `help:"Add ~qr to the URL, so that statistics tell scans from other clicks."`

	Color      string `placeholder:"HEX" help:"The colour of the modules, such as 0b5fff. It must be much darker than the background."`
	Background string `placeholder:"HEX" help:"The colour behind them."`
	Margin     *int   `placeholder:"MODULES" help:"The empty border, from 0 to 16. The default is 4."`
	Logo       bool   `help:"Put the domain's logo in the middle."`
}

// qrImage is what --json prints: the file's name, or else the image in base 64.
type qrImage struct {
	Format string `json:"format"`
	File   string `json:"file,omitempty"`
	Image  []byte `json:"image,omitempty"`
}

func (c *qrCommand) Run(ctx context.Context, std *stdio, api *client.Client) error {
	format := cmp.Or(c.Format, when(strings.EqualFold(filepath.Ext(c.Output), ".svg"), "svg"), "png")
	styled := c.Color != "" || c.Background != "" || c.Margin != nil || c.Logo
	image, err := api.QRCode(ctx, c.ref(), client.QROptions{
		Format: format, Size: c.Size, Track: c.Track, Color: c.Color, Background: c.Background, Margin: c.Margin, Logo: c.Logo,
	})
	switch {
	case err != nil:
		return err
	case c.Output != "" && c.Output != "-":
		if err := os.WriteFile(c.Output, image, 0o644); err != nil { //nolint:gosec // a QR code is made to be shared
			return err
		}
		return std.result(qrImage{Format: format, File: c.Output}, "Wrote %s.", c.Output)
	case std.json:
		return std.printJSON(qrImage{Format: format, Image: image})
	case c.Format == "" && !styled && isTerminal(std.out): // the server has been asked all the same, since it can refuse to track
		found, err := api.Link(ctx, c.ref())
		if err != nil {
			return err
		}
		return drawQR(std.out, found.ShortURL+when(c.Track, link.QRMark))
	case format == "png" && isTerminal(std.out):
		return usagef("a PNG cannot be shown in a terminal: add --output FILE")
	}
	_, err = std.out.Write(image)
	return err
}

// drawQR draws two rows of modules on each line, black on white whatever the terminal's theme.
func drawQR(w io.Writer, text string) error {
	const blackOnWhite, reset = "\x1b[30;107m", "\x1b[0m"
	code, err := qr.Encode(text, qr.Plain())
	if err != nil {
		return err
	}
	halves := map[[2]bool]string{{false, false}: " ", {true, false}: "▀", {false, true}: "▄", {true, true}: "█"}
	var drawing strings.Builder
	for y := 0; y < code.Modules(); y += 2 {
		drawing.WriteString(blackOnWhite)
		for x := range code.Modules() {
			drawing.WriteString(halves[[2]bool{code.Dark(x, y), code.Dark(x, y+1)}])
		}
		drawing.WriteString(reset + "\n")
	}
	_, err = io.WriteString(w, drawing.String())
	return err
}
