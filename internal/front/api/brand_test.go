package api_test

import (
	"bytes"
	"encoding/base64"
	"image/color"
	"image/png"
	"testing"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/foundation/logo"
	"github.com/shorthop/shorthop/internal/foundation/logo/logotest"
	"github.com/shorthop/shorthop/internal/front/api/apitest"
)

const (
	appleFile  = `{"webcredentials":{"apps":["ABCDE12345.example.app"]},"applinks":{"details":[]}}`
	googleFile = `[{"relation":["delegate_permission/common.handle_all_urls"],"target":{"namespace":"android_app"}}]`

	patchDomain = "PATCH /api/v1/domains/go.example"
)

var red = color.RGBA{R: 0xff, A: 0xff}

func addBrandedDomain(t *testing.T, s *apitest.Server) client.Domain {
	return must(s.Admin.CreateDomain(t.Context(), client.NewDomain{
		Host: "go.example", ExpiredURL: "example.com/ended", AppleAppSiteAssociation: appleFile, AssetLinks: googleFile,
		Brand: client.NewBrand{Name: " Acme ", Color: "0B5FFF", Logo: client.EncodeLogo(logotest.Disc(32, red))},
	}))(t)
}

func TestADomainKeepsWhatARequestDoesNotName(t *testing.T) {
	t.Parallel()
	s, ctx := apitest.Start(t), t.Context()
	made := addBrandedDomain(t, s)
	contains(t, made.Brand.Logo, "https://go.example/.well-known/shorthop-logo.png?v=")
	want := client.Domain{
		Host: "go.example", ExpiredURL: "https://example.com/ended", Brand: client.Brand{Name: "Acme", Color: "#0b5fff", Logo: made.Brand.Logo},
		OpensApps: true, AppleAppSiteAssociation: appleFile, AssetLinks: googleFile,
	}
	equal(t, made, want)
	equal(t, must(member(t, s, "acme").Domain(ctx, "go.example"))(t), want)

	// These two are all that version 1.0's client can send.
	equal(t, decode[client.Domain](t, send(t, s, s.AdminKey, patchDomain, `{"root_url": null, "not_found_url": null}`), 200), want)
	check(t, s.Admin.RetireDomain(ctx, "go.example"))
	equal(t, decode[client.Domain](t, send(t, s, s.AdminKey, "POST /api/v1/domains", `{"host": "go.example"}`), 201), want)

	want.Brand.Name, want.AssetLinks = "", ""
	equal(t, must(s.Admin.EditDomain(ctx, "go.example", client.DomainPatch{
		Brand: client.Set(client.BrandPatch{Name: client.Clear[string](), Logo: client.Set(made.Brand.Logo)}), AssetLinks: client.Clear[client.JSON](),
	}))(t), want)
	want.AppleAppSiteAssociation = ""
	equal(t, must(s.Admin.Domains(ctx))(t)[1], want)

	cleared := send(t, s, s.AdminKey, patchDomain, `{"brand": null, "expired_url": null, "apple_app_site_association": null}`)
	equal(t, decode[client.Domain](t, cleared, 200), client.Domain{Host: "go.example"})

	log := send(t, s, s.AdminKey, "GET /api/v1/audit?type=domain.updated", "").body
	for _, field := range []string{"expired_url", "brand_name", "brand_color", "brand_logo", "apple_app_site_association", "assetlinks"} {
		contains(t, log, `"`+field+`":{"from":"`)
	}
}

func TestADomainOfOtherTeamsIsNotFound(t *testing.T) {
	t.Parallel()
	s, ctx := apitest.Start(t), t.Context()
	acme, globex := member(t, s, "acme"), member(t, s, "globex")
	must(s.Admin.CreateDomain(ctx, client.NewDomain{Host: "go.example", Teams: &[]string{"acme"}}))(t)
	must(acme.Domain(ctx, "go.example"))(t)
	for _, host := range []string{"go.example", "unknown.example"} {
		wantProblem(t, errorOf(globex.Domain(ctx, host)), 404, "domain_not_found")
	}
}

func TestABadBrandOrAppFileIsRefusedByName(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t)
	made := addBrandedDomain(t, s)
	withLogo := func(file []byte) string {
		return `{"brand": {"logo": "` + base64.StdEncoding.EncodeToString(file) + `"}}`
	}
	for body, code := range map[string]string{
		`{"brand": {"colour": "#fff"}}`:                    "unknown_field",
		`{"brand": {"color": "blue"}}`:                     "invalid_color",
		`{"brand": {"logo": "https://example.com/a.png"}}`: "invalid_logo",
		`{"brand": {"logo": "data:image/png;base64,"}}`:    "invalid_logo",
		withLogo([]byte("<svg/>")):                         "invalid_logo",
		withLogo(make([]byte, logo.MaxBytes+1)):            "invalid_logo",
		`{"assetlinks": "[]"}`:                             "invalid_assetlinks",
		`{"apple_app_site_association": []}`:               "invalid_apple_app_site_association",
	} {
		send(t, s, s.AdminKey, patchDomain, body).wantProblem(t, 400, code)
	}
	equal(t, must(s.Admin.Domain(t.Context(), "go.example"))(t), made)
}

func TestAQRCodeTakesAStyleAndItsDomainsLogo(t *testing.T) {
	t.Parallel()
	s, ctx := apitest.Start(t), t.Context()
	addBrandedDomain(t, s)
	create(t, s.Admin, client.NewLink{URL: target, Alias: "menu"})
	create(t, s.Admin, client.NewLink{URL: target, Alias: "menu", Domain: "go.example"})

	const size = 310 // 10 pixels for each module
	file := must(s.Admin.QRCode(ctx, client.LinkRef{Domain: "go.example", Code: "menu"}, client.QROptions{Size: size, Color: "#00f", Background: "ff0", Margin: new(1), Logo: true}))(t)
	picture := must(png.Decode(bytes.NewReader(file)))(t)
	for at, want := range map[int]color.Color{10: color.RGBA{B: 0xff, A: 0xff}, 9: color.RGBA{R: 0xff, G: 0xff, A: 0xff}, size / 2: red} {
		equal(t, color.RGBAModel.Convert(picture.At(at, at)), want)
	}

	wantProblem(t, errorOf(s.Admin.QRCode(ctx, client.Code("menu"), client.QROptions{Logo: true})), 400, "invalid_logo")
	wantProblem(t, errorOf(s.Admin.QRCode(ctx, client.Code("menu"), client.QROptions{Color: "ff0"})), 400, "invalid_color")
	equal(t, send(t, s, s.AdminKey, "GET /api/v1/links/menu/qr?format=svg", "").header.Get("Content-Disposition"), "inline; filename=menu-qr.svg")
}
