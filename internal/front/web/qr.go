package web

import (
	"cmp"
	"html/template"
	"net/url"
	"strconv"

	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/qr"
)

const qrPixels = 1024

// qrCode is a link's code as data: URLs, which someone without an account can save too.
type qrCode struct {
	SVG, PNG         template.URL
	SVGName, PNGName string
	Tracked          bool // its scans count apart from clicks
}

// drawQR draws a tracked code unless the request asks for an untracked one. That leads to the
// same place, so it also stands in whenever the service gives no tracked address, as for a stranger.
func (a *App) drawQR(r *request, l linkRow, style qr.Style) (qrCode, error) {
	text, err := a.Links.QRAddress(r.Context(), r.actor, l.Key, r.value("qr") != "plain")
	if err != nil {
		text = l.ShortURL
	}
	svg, svgErr := qr.Image(text, qr.SVG, qrPixels, style)
	png, pngErr := qr.Image(text, qr.PNG, qrPixels, style)
	return qrCode{
		SVG: dataURL(qr.SVG.ContentType(), svg), SVGName: qr.SVG.FileName(l.Key.Code),
		PNG: dataURL(qr.PNG.ContentType(), png), PNGName: qr.PNG.FileName(l.Key.Code),
		Tracked: text != l.ShortURL,
	}, cmp.Or(svgErr, pngErr)
}

type qrData struct {
	Row     linkRow
	Values  url.Values
	Scans   []choice
	HasLogo bool
	QR      qrCode
	Problem string // why there is no code in this style
}

// qrPage keeps its choices in its address, so a style can be bookmarked.
func (a *App) qrPage(r *request) error {
	l, err := a.namedLink(r)
	if err != nil {
		return err
	}
	data := qrData{Row: a.row(l), Scans: []choice{{"", "Count apart"}, {"plain", "Count as other clicks"}}}
	data.HasLogo = a.Domains.Brand(l.Key.Domain).Logo.Exists()
	style, err := a.qrStyle(r, data.Row)
	if err == nil {
		data.QR, err = a.drawQR(r, data.Row, style)
	}
	if fault.Is(err, fault.Invalid) {
		data.Problem = fault.From(err).Detail
	} else if err != nil {
		return err
	}
	data.Values = url.Values{
		"color": {style.Color.String()}, "background": {style.Background.String()}, "margin": {strconv.Itoa(style.Margin)},
		"logo": {r.value("logo")}, "qr": {r.value("qr")},
	}
	return r.render("qr", data)
}

func (a *App) qrStyle(r *request, l linkRow) (qr.Style, error) {
	margin, err := strconv.Atoi(cmp.Or(r.value("margin"), strconv.Itoa(qr.DefaultMargin)))
	if err != nil {
		return qr.Plain(), fault.Field("margin", "Write the margin as a whole number.")
	}
	style, err := qr.ParseStyle(r.value("color"), r.value("background"), margin)
	if err == nil && r.value("logo") != "" {
		style.Logo, err = a.Domains.Logo(r.Context(), l.Key.Domain)
	}
	return style, err
}
