package transfer

import (
	"context"
	"fmt"
	"time"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
	"github.com/shorthop/shorthop/internal/transfer/source"
)

// exported is a link as an export has it. Its JSON names are also the CSV's columns.
type exported struct {
	Code     string `json:"code"`
	Domain   string `json:"domain,omitzero"` // empty for the default one
	ShortURL string `json:"short_url"`
	link.Options
	Clicks          int64       `json:"clicks"`
	Status          link.Status `json:"status"`
	CreatedAt       time.Time   `json:"created_at"`
	UpdatedAt       time.Time   `json:"updated_at"`
	DeletedAt       time.Time   `json:"deleted_at,omitzero"`
	Team            string      `json:"team"`
	CreatedBy       string      `json:"created_by,omitzero"`
	SpentClicks     int64       `json:"spent_clicks,omitzero"`
	Origin          string      `json:"origin"`
	Blocked         bool        `json:"blocked,omitzero"`
	ExpiresWhenIdle bool        `json:"expires_when_idle,omitzero"`
	HasPassword     bool        `json:"has_password"`
	PasswordHash    string      `json:"password_hash,omitzero"`

	// Every link has it, since a line or a row of its own would pass for a link with scripts and spreadsheets.
	ExportVersion int `json:"export_version"`
}

// describe fills in all but the team and the clicks.
func (s *Service) describe(ctx context.Context, actor auth.Actor, l *link.Link) (e *exported, err error) {
	e = &exported{
		Code: l.Key.Code, ShortURL: s.Domains.ShortURL(l.Key), Options: l.Options,
		Status: s.Links.Status(l), CreatedAt: l.CreatedAt, UpdatedAt: l.UpdatedAt, DeletedAt: l.DeletedAt,
		Origin: source.OriginName(l.Origin), Blocked: l.Block != link.NotBlocked,
		ExpiresWhenIdle: l.ExpiresWhenIdle, HasPassword: l.PasswordHash != "", ExportVersion: source.ExportVersion,
	}
	if l.Key.Domain != ref.DefaultDomain {
		// Without its host, the link would import to the default domain.
		if e.Domain = s.Domains.Host(l.Key.Domain); e.Domain == "" {
			return nil, fmt.Errorf("exporting %s: this node does not know its domain yet", l.Key)
		}
	}
	if actor.MayWrite(l.Team) == nil {
		e.PasswordHash = l.PasswordHash
	}
	if l.MaxClicks > 0 {
		if e.SpentClicks, err = s.Links.Spent(ctx, l.Key); err != nil {
			return nil, err
		}
	}
	e.CreatedBy, err = s.Auth.UserName(ctx, l.CreatedBy)
	return e, err
}
