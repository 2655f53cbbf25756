package qr_test

import (
	"image/color"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/logo/logotest"
	"github.com/shorthop/shorthop/internal/foundation/qr"
	"github.com/shorthop/shorthop/internal/foundation/rgb"
	"github.com/shorthop/shorthop/internal/testenv"
)

var (
	urls = []string{
		"http://a.co/x",
		"https://sho.example/aB3dE9z~qr",
		"https://go.acme.example/s/spring-menu-2030~qr",
		"https://links.marketing.acme.example/" + strings.Repeat("long-alias", 6) + "~qr",
		"https://sho.example/" + strings.Repeat("%E8%8F%9C", 24) + "~qr",
	}
	logos = [][]byte{nil, logotest.Disc(32, color.Black), logotest.Noise(16, 16), logotest.Noise(64, 2)}
)

// smallest returns the least size that is not refused.
func smallest(text string, style qr.Style) int {
	return max(qr.MinSize, must(qr.Encode(text, style)).Modules())
}

func wantScans(t *testing.T, text string, size int, style qr.Style) {
	t.Helper()
	for format, read := range readers {
		if got := scan(read(t, must(qr.Image(text, format, size, style)))); got != text {
			t.Errorf("%s of %d bytes at %d, %v on %v, margin %d, logo of %d bytes: read %q",
				format, len(text), size, style.Color, style.Background, style.Margin, len(style.Logo), got)
		}
	}
}

func TestEveryStyleDecodesAtItsSmallestSizeAtScale(t *testing.T) {
	testenv.SkipIfShort(t, "it scans 160 images")
	for i, text := range urls {
		for j, logo := range logos {
			// All but the first have about the least contrast that is allowed.
			colors := [][2]string{{"0b5fff", "fff8e7"}, {"7e7e7e", "fff"}, {"000", "666"}, {"646464", "ccc"}}
			for k, margin := range []int{0, 1, qr.DefaultMargin, qr.MaxMargin} {
				pair := colors[(i+j+k)%len(colors)]
				if margin == 0 {
					pair[0] = "000"
				}
				style := must(qr.ParseStyle(pair[0], pair[1], margin))
				style.Logo = logo
				wantScans(t, text, smallest(text, style), style)
			}
		}
	}
}

func TestAnyStyleThatIsAcceptedDecodesAtAnySizeAtScale(t *testing.T) {
	testenv.SkipIfShort(t, "it scans 120 images")
	random := rand.New(rand.NewPCG(19, 1))
	pick := func() rgb.Color {
		return rgb.Color{R: uint8(random.Uint32()), G: uint8(random.Uint32()), B: uint8(random.Uint32())}
	}
	for accepted := 0; accepted < 60; {
		text := urls[random.IntN(len(urls))]
		style := qr.Style{Color: pick(), Background: pick(), Margin: random.IntN(qr.MaxMargin + 1), Logo: logos[random.IntN(len(logos))]}
		if _, err := qr.Encode(text, style); err == nil {
			accepted++
			wantScans(t, text, smallest(text, style)+random.IntN(450), style)
		}
	}
}

func TestTheLeastContrastDecodesWithLargeModulesAtScale(t *testing.T) {
	testenv.SkipIfShort(t, "it scans large images")
	for margin, colors := range [][2]string{{"000", "666"}, {"7e7e7e", "fff"}, {"646464", "ccc"}} {
		style := must(qr.ParseStyle(colors[0], colors[1], margin))
		style.Logo = logos[1]
		wantScans(t, urls[0], 1024, style)
	}
}

func TestAStyleShowsInTheImage(t *testing.T) {
	red := rgb.Color{R: 0xff}
	style := must(qr.ParseStyle("#0b5fff", "fff8e7", 1))
	style.Logo = logotest.Disc(32, red)
	size := 10 * must(qr.Encode(urls[1], style)).Modules()
	wantScans(t, urls[1], size, style)
	for format, read := range readers {
		picture := read(t, must(qr.Image(urls[1], format, size, style)))
		for at, want := range map[int]rgb.Color{9: style.Background, 10: style.Color, size / 2: red} {
			if got := picture.At(at, at); color.RGBAModel.Convert(got) != color.RGBAModel.Convert(want) {
				t.Errorf("%s: pixel %d of the diagonal is %v, want %v", format, at, got, want)
			}
		}
	}
}

func TestAStyleThatMightNotScanIsRefused(t *testing.T) {
	for _, test := range []struct {
		color, background string
		margin            int
		code, advice      string
	}{
		{"ff0", "", 4, "invalid_color", "too little contrast"},
		{"", "000", 4, "invalid_color", "too little contrast"},
		{"808080", "fff", 4, "invalid_color", "too little contrast"},
		{"c800ff", "0f0", 4, "invalid_color", "too little contrast"}, // far apart to the eye, but close in grey
		{"fff", "000", 4, "invalid_color", "Swap"},
		{"", "white", 4, "invalid_background", "hexadecimal"},
		{"00f", "", 0, "invalid_margin", "at least 1"},
		{"", "", -1, "invalid_margin", "0 to 16"},
		{"", "", qr.MaxMargin + 1, "invalid_margin", "0 to 16"},
		{"00f", "", 4, "invalid_size", "at least"},
	} {
		for format := range readers {
			style, err := qr.ParseStyle(test.color, test.background, test.margin)
			if err == nil {
				_, err = qr.Image(urls[4], format, qr.MinSize, style)
			}
			if problem := fault.From(err); problem.Code != test.code || !strings.Contains(problem.Detail, test.advice) {
				t.Errorf("%+v as %s: got %v", test, format, err)
			}
		}
	}
}

func TestAFileIsNamedAfterItsCode(t *testing.T) {
	for code, want := range map[string]string{"menu": "menu-qr.svg", "菜单": "菜单-qr.svg", "../a/b": "---a-b-qr.svg", "a\"\r\n": "a----qr.svg"} {
		if got := qr.SVG.FileName(code); got != want {
			t.Errorf("%q: got %q, want %q", code, got, want)
		}
	}
}
