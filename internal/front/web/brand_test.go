package web_test

import (
	"bytes"
	"image/color"
	"mime/multipart"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/domain"
	"github.com/shorthop/shorthop/internal/foundation/logo"
	"github.com/shorthop/shorthop/internal/foundation/logo/logotest"
	"github.com/shorthop/shorthop/internal/front/web/browsertest"
	"github.com/shorthop/shorthop/internal/link"
)

const (
	logoPath  = "/-/admin/domain/logo"
	brandPage = "/-/admin/domain?host=sho.example"
)

func disc() []byte { return logotest.Disc(96, color.RGBA{R: 0xe0, G: 0x40, A: 0xff}) }

func (v *visitor) uploadLogo(host string, file []byte) answer {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	must(must(form.CreateFormFile("logo", "logo.png")).Write(file))
	check(v.site.t, form.Close())
	return v.send(http.MethodPost, logoPath+"?host="+host, form.FormDataContentType(), &body)
}

func TestABrandFormSavesOnlyWhatWasEditedInIt(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	const file = "{\n  \"applinks\": {}\n}"
	must(s.Domains.Edit(t.Context(), s.admin(), "sho.example", domain.Patch{AppleAppSiteAssociation: new(file)}))
	v := s.signedIn(admin)
	apps := v.get(brandPage).lastForm(brandPage)
	v.follow(v.uploadLogo("sho.example", disc())).shows("Remove the logo")
	v.follow(v.post(brandPage, url.Values{"name": {"<i>Acme</i>"}, "color": {"f00"}})).hides("<i>Acme")
	v.follow(v.post("/-/admin/domains/edit?host=sho.example", url.Values{"expired_url": {"example.com/ended"}}))
	before := *s.Domains.Default()

	apps.Set("apple_app_site_association", "{\r\n  \"applinks\": {}\r\n}")
	apps.Set("assetlinks", "[oops")
	v.post(brandPage, apps).want(http.StatusBadRequest).shows("not JSON", "[oops")
	apps.Set("assetlinks", "[]")
	v.follow(v.post(brandPage, apps))
	for _, file := range [][]byte{nil, []byte("<svg/>"), make([]byte, logo.MaxBytes+1)} {
		if got := v.uploadLogo("sho.example", file).want(http.StatusBadRequest); !has(got.byID("logo-logo"), "aria-invalid") {
			t.Errorf("the refusal of %d bytes is not at its field: %s", len(file), got.text())
		}
	}
	got := s.Domains.Default()
	if got.Brand != before.Brand || got.Brand.Color != "#ff0000" || got.AppleAppSiteAssociation != before.AppleAppSiteAssociation ||
		!got.AssetLinks.Exists() || got.ExpiredURL != "https://example.com/ended" {
		t.Errorf("the domain was %+v, and is %+v", before, got)
	}
	v.follow(v.post(brandPage, url.Values{"remove_logo": {"yes"}})).hides("Remove the logo")
}

func TestATypedAppFileOutlastsTheSignIn(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	const typed = `[{"include": "https://example.com/typed.json"}]`
	form := s.signedIn(admin).get(brandPage).lastForm(brandPage)
	form.Set("assetlinks", typed)
	v := s.stranger()
	v.signIn(v.post(brandPage, form).want(http.StatusForbidden), admin, password).want(http.StatusOK).shows("Nothing is saved yet", typed)
}

func TestAQRDownloadIsNamedAfterItsCode(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	v := s.signedIn(admin)
	made := v.post("/-/new", url.Values{"url": {"example.com"}, "alias": {"меню"}})
	details := v.get(made.link("Details"))
	for _, page := range []answer{made, details, v.get(details.link("QR code"))} {
		for _, name := range []string{`download="меню-qr.png"`, `download="меню-qr.svg"`} {
			if !strings.Contains(page.body, name) {
				t.Errorf("%s lacks %s", page.Request.URL, name)
			}
		}
	}
}

func TestABrandAndAStyledQRCodeOnAPhoneByKeyboard(t *testing.T) {
	t.Parallel()
	s := newSite(t, siteOptions{})
	s.addLink(s.admin(), "menu", link.Options{URL: "https://example.com/"})
	b := browsertest.Start(t)
	b.Open(s.url + "/-/password?token=" + s.passwordToken(auth.AdminName))
	b.Enter(password)
	b.Resize(360, 740)

	b.Open(s.url + "/-/admin/domains")
	b.FollowByKeyboard(`a[href*="/admin/domain?"]`)
	b.ExpectRefusal(s.url + brandPage)
	b.TabTo("#brand-color")
	b.Enter("blue")
	b.Await(`document.activeElement.id == "brand-color" && document.activeElement.ariaInvalid == "true"`)
	b.Fill("#brand-color", "#0b5fff")
	b.Enter("")

	large, small := filepath.Join(t.TempDir(), "large.png"), filepath.Join(t.TempDir(), "logo.png")
	check(t, os.WriteFile(large, make([]byte, logo.MaxBytes+1), 0o600))
	check(t, os.WriteFile(small, disc(), 0o600))
	b.Upload("#logo-logo", large)
	b.Await(`document.querySelector("#logo-logo").validationMessage.includes("700 KB")`)
	b.Upload("#logo-logo", small)
	b.FollowByKeyboard("[enctype] button")
	b.Await(`document.querySelector(".logo").naturalWidth == 96`)
	inspectPage(t, b, "admin-domain-branded")

	b.Resize(360, 740)
	b.Open(s.url + "/-/link?code=menu")
	b.FollowByKeyboard(`a[href*="/link/qr"]`)
	choose := func(color string) {
		b.Eval(`(() => { const input = document.querySelector("#qr-color"); input.value = "` + color + `"; input.dispatchEvent(new Event("input", {bubbles: true})) })()`)
	}
	const svg = `atob(document.querySelector(".qr")?.src.split(",")[1] ?? "")`
	choose("#ffff00")
	b.AwaitText("#drawing", "too little contrast")
	choose("#0b5fff")
	b.Click("#qr-logo")
	b.Await(svg + `.includes("<image")`)
	b.TabTo("#qr-margin")
	b.Enter("1")
	b.Await(svg + `.includes('#0b5fff" d="M1 1h7') && document.querySelector("#qr-logo").checked`)
	inspectPage(t, b, "link-qr-styled")
}
