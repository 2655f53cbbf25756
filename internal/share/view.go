package share

import (
	"context"
	"net/netip"
	"time"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/digest"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/limit"
	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/insight"
	"github.com/shorthop/shorthop/internal/link"
)

// shownOfSecretCode is enough to tell links apart, and leaves the rest too long to guess.
const shownOfSecretCode = 4

const (
	// maxGuestReports counts those that wait and the one that runs. It is low, since each holds one of the node's slots for requests.
	maxGuestReports = 32
	maxGuestWait    = 10 * time.Second
)

var (
	addrRate  = limit.Rate{Count: 120, Per: time.Minute} // with right tokens or wrong
	shareRate = limit.Rate{Count: 600, Per: time.Minute} // from all addresses together

	// errClosed is the same for every cause, which is none of a guest's business.
	errClosed = fault.New(fault.NotFound, "share_not_found", "These statistics are not shared, or no longer. Ask whoever sent you the address for a new one.")
)

// View is an open share: all that a guest, who is anyone with its address, may learn.
type View struct {
	Link *link.Link // only what [Service.public] keeps; nil for a tag
	Tag  string

	service *Service
	share   Share
}

// Open returns the view that a token stands for.
func (s *Service) Open(ctx context.Context, token string, addr netip.Addr) (View, error) {
	if err := limit.Spend(ctx, s.config.Limiter, "share-guest:"+limit.AddrKey(addr), addrRate, 1, "requests"); err != nil {
		return View{}, err
	}
	sum := digest.Of(token)
	found, err := s.shares.Get(ctx, sum.ID())
	if err != nil {
		return View{}, record.IfAbsent(err, errClosed)
	}
	if !found.Digest.Equal(sum) {
		return View{}, errClosed
	}
	if err := limit.Spend(ctx, s.config.Limiter, "share:"+found.ID, shareRate, 1, "requests for this page"); err != nil {
		return View{}, err
	}
	status, l, err := s.status(ctx, found)
	if err != nil {
		return View{}, err
	}
	if status != Active {
		return View{}, errClosed
	}
	view := View{Tag: found.Tag, service: s, share: found.Share}
	if found.Link != nil {
		view.Link = new(s.public(l))
	}
	return view, nil
}

// Report returns the statistics of the view's link or tag. Its top links hold only what [Service.public] keeps.
func (v View) Report(ctx context.Context, q insight.Question) (insight.Report, error) {
	s := v.service
	for _, slots := range []limit.Slots{s.admitted, s.running} {
		release, err := slots.Take(ctx, 1)
		if err != nil {
			return insight.Report{}, err
		}
		defer release()
	}

	// Not the maker, who may be an admin: a mistake here must not reach another team.
	reader := auth.Actor{Team: v.share.Team, Role: auth.Viewer}
	if v.share.Link != nil {
		return s.config.Insight.Link(ctx, reader, *v.share.Link, q)
	}
	report, err := s.config.Insight.Team(ctx, reader, insight.Scope{Tags: []string{v.share.Tag}}, q)
	ranked := report.TopLinks
	report.Top, report.TopLinks = nil, nil
	for _, top := range ranked {
		if s.config.Links.Status(&top.Link) != link.Blocked {
			report.TopLinks = append(report.TopLinks, insight.TopLink{Link: s.public(top.Link), Clicks: top.Clicks})
		}
	}
	return report, err
}

// public returns a link with only its key and its title. A link that guards its target loses the
// title too, which often gives the target away, and an unguessable one loses most of its code.
func (s *Service) public(l link.Link) link.Link {
	shown := link.Link{Key: l.Key}
	switch {
	case l.Origin == link.Unguessable:
		shown.Key.Code = l.Key.Code[:min(shownOfSecretCode, len(l.Key.Code))] + "..."
	case l.PasswordHash == "" && l.MaxClicks == 0 && !s.config.Links.Now().Before(l.StartsAt):
		shown.Title = l.Title
	}
	return shown
}
