package web

import (
	"cmp"
	"html/template"
	"io"
	"net/url"
	"strings"

	"github.com/shorthop/shorthop/internal/domain"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/logo"
	"github.com/shorthop/shorthop/internal/front/reqbody"
)

const domainPath = "/-/admin/domain"

var errNoLogoFile = fault.Field("logo", "Choose a PNG or JPEG file.")

type domainData struct {
	domainRow
	Origin                       string
	Logo                         template.URL
	Fallbacks, BrandValues, Apps url.Values // the first values of each form
	MaxLogoBytes                 int
	LogoTooLargeText             string
}

func (a *App) domainPage(r *request) error {
	d, err := a.Domains.Get(r.Context(), r.actor, r.value("host"))
	if err != nil {
		return err
	}
	row, err := a.domainRow(r, d)
	if err != nil {
		return err
	}
	files, err := a.Domains.Files(r.Context(), d)
	if err != nil {
		return err
	}
	data := domainData{
		domainRow: row, Origin: a.base.Scheme + "://" + d.Host,
		Fallbacks:    editable(url.Values{"teams": {row.TeamList}, "root_url": {d.RootURL}, "not_found_url": {d.NotFoundURL}, "expired_url": {d.ExpiredURL}}),
		BrandValues:  editable(url.Values{"name": {d.Brand.Name}, "color": {d.Brand.Color}}),
		Apps:         editable(url.Values{"apple_app_site_association": {textareaValue(files.AppleAppSiteAssociation)}, "assetlinks": {textareaValue(files.AssetLinks)}}),
		MaxLogoBytes: logo.MaxBytes, LogoTooLargeText: logo.ErrTooLarge.Detail,
	}
	if files.Logo != nil {
		data.Logo = dataURL("image/png", files.Logo) // the page's policy allows no image from another host
	}
	return r.render("domain", data)
}

// textareaValue returns text as a browser sends it back unchanged, which is with CRLF line ends.
func textareaValue(text []byte) string {
	return strings.NewReplacer("\r\n", "\r\n", "\r", "\r\n", "\n", "\r\n").Replace(string(text))
}

func (a *App) editDomain(r *request) error {
	sent := func(name string) *string { return when(r.sentEdited(name), strings.TrimSpace(r.value(name))) }
	teams, err := a.domainTeams(r)
	return a.patchDomain(r, "fallbacks", domain.Patch{
		Teams: teams, RootURL: sent("root_url"), NotFoundURL: sent("not_found_url"), ExpiredURL: sent("expired_url"),
	}, err)
}

// saveBrand takes the forms for the brand, the app files and the logo's removal.
func (a *App) saveBrand(r *request) error {
	sent := func(name string) *string { return when(r.sentEdited(name), r.value(name)) }
	return a.patchDomain(r, r.value(formField), domain.Patch{
		Brand:                   domain.BrandPatch{Name: sent("name"), Color: sent("color"), Logo: when(r.PostForm.Has("remove_logo"), []byte(nil))},
		AppleAppSiteAssociation: sent("apple_app_site_association"),
		AssetLinks:              sent("assetlinks"),
	}, nil)
}

func (a *App) uploadLogo(r *request) error {
	file, err := r.readLogo()
	return a.patchDomain(r, "logo", domain.Patch{Brand: domain.BrandPatch{Logo: &file}}, err)
}

func (r *request) readLogo() ([]byte, error) {
	if err := r.bufferBody(reqbody.Upload); fault.Is(err, fault.TooLarge) {
		return nil, logo.ErrTooLarge
	} else if err != nil {
		return nil, err
	}
	defer r.body.Decoded()
	part, err := r.readUpload()
	if err != nil {
		return nil, errNoLogoFile
	}
	file, err := io.ReadAll(part)
	if err != nil || len(file) == 0 {
		return nil, errNoLogoFile
	}
	return file, nil
}

// patchDomain applies the patch that a form asks for, or else shows that form again with the error.
func (a *App) patchDomain(r *request, form string, patch domain.Patch, err error) error {
	here := address(domainPath, "host", r.value("host"))
	if err == nil {
		_, err = a.Domains.Edit(r.Context(), r.actor, r.value("host"), patch)
	}
	if err != nil {
		r.reject(cmp.Or(form, "logo"), here, err)
		return a.domainPage(r)
	}
	return r.redirect(here, "The domain is saved.")
}
