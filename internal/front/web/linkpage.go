package web

import (
	"github.com/shorthop/shorthop/internal/foundation/qr"
	"github.com/shorthop/shorthop/internal/insight"
	"github.com/shorthop/shorthop/internal/link"
)

const (
	linkPath    = "/-/link"
	linkCSVPath = "/-/link.csv"
)

func (a *App) linkSubject(r *request) (subject, error) {
	key, err := a.linkKey(r)
	return subject{
		at:   r.statsAddress(linkPath, linkCSVPath, "code", "domain"),
		name: []string{"link", key.Code, r.value("domain")},
		read: func(q insight.Question) (insight.Report, error) { return a.Insight.Link(r.Context(), r.actor, key, q) },
	}, err
}

type linkData struct {
	Row        linkRow
	Targets    []targetRow // of a link with rules
	ClicksLeft int64
	Maker      string
	Share      string // the address of the form that shares these statistics
	QR         qrCode
	Dashboard  dashboard
}

func (a *App) linkPage(r *request) error {
	l, err := a.namedLink(r)
	if err != nil {
		return err
	}
	of, err := a.linkSubject(r)
	if err != nil {
		return err
	}
	var data linkData
	if data.Dashboard, err = a.dashboard(r, of); err != nil {
		return err
	}
	if data.Dashboard.Report.Clicks > 0 {
		if data.Dashboard.Latest, err = a.latest(r, l.Key, of.at); err != nil {
			return err
		}
	}
	if data.Maker, err = a.Auth.UserName(r.Context(), l.CreatedBy); err != nil {
		return err
	}
	data.Row = a.countedRows(r, l)[0]
	reasons, err := a.Links.TakedownReasons(r.Context(), []link.Link{l})
	if err != nil {
		return err
	}
	data.Row.Reason = reasons[l.Key]
	left, err := a.Links.ClicksLeft(r.Context(), []link.Link{l})
	if err != nil {
		return err
	}
	data.ClicksLeft, data.Targets = left[l.Key], a.targetRows(&l.Options, r.zone())
	if data.Row.Owner, err = a.ownerName(r, l.Team); err != nil {
		return err
	}
	data.Share = address(sharesPath, "code", l.Key.Code, "domain", data.Row.Domain, "team", r.team.param)
	if !r.isRefresh() {
		if data.QR, err = a.drawQR(r, data.Row, qr.Plain()); err != nil {
			return err
		}
	}
	return r.render("link", data)
}
