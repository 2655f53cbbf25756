package link

import (
	"context"
	"errors"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

const (
	// MaxSurveyTags bounds the different tags that a [Survey] counts.
	MaxSurveyTags = 10_000
	// BriefsABatch is the most that a [BriefFunc] gets at a time.
	BriefsABatch = 20_000
)

// Survey sums up all the links that match a filter.
type Survey struct {
	Links   int
	Partial bool // older links were not read

	Tags     map[string]int // how many of the links have each
	MoreTags bool           // some tags that only older links have are missing
}

// Add takes a link into the survey.
func (s *Survey) Add(l *Link) {
	s.Links++
	if s.Tags == nil {
		s.Tags = map[string]int{}
	}
	for _, tag := range l.Tags {
		if len(s.Tags) < MaxSurveyTags || s.Tags[tag] > 0 {
			s.Tags[tag]++
		} else {
			s.MoreTags = true
		}
	}
}

// Brief is the few fields of a link that sorting needs, so that a survey need not keep whole links.
type Brief struct {
	Key            ref.Link
	CreatedMicros  int64
	ImportedClicks int64
	ImportedBots   int64
	Text           string // from [Filter.SortText]
}

// Brief returns the fields of l that sorting needs.
func (l *Link) Brief() Brief {
	return Brief{Key: l.Key, CreatedMicros: l.CreatedAt.UnixMicro(), ImportedClicks: l.ImportedClicks, ImportedBots: l.ImportedBots}
}

// A BriefFunc gets the links of a survey while it goes on, and may keep each batch.
// It is called on another goroutine, and possibly after the survey has returned an error.
type BriefFunc func([]Brief)

// Survey covers the links of all the pages that [Service.List] has for a query, as far as a store reads in one call.
// found may be nil.
func (s *Service) Survey(ctx context.Context, actor auth.Actor, q Query, found BriefFunc) (survey Survey, _ error) {
	filter, err := s.filterFor(actor, q)
	if err != nil {
		return survey, err
	}
	q.Cursor = ""
	l, err := s.findShortURL(ctx, actor, q, filter)
	if errors.Is(err, ErrNotFound) {
		return s.survey(ctx, filter, q.AllTeams, found)
	}
	if err != nil {
		return survey, err
	}
	if survey.Add(&l); found != nil {
		found([]Brief{l.Brief()})
	}
	return survey, nil
}

func (s *Service) survey(ctx context.Context, filter Filter, allTeams bool, found BriefFunc) (_ Survey, err error) {
	var next *ref.Team
	if allTeams {
		if filter.Teams, next, err = s.teamsFrom(ctx, ref.NoTeam); err != nil {
			return Survey{}, err
		}
	}
	survey, err := s.store.Survey(ctx, filter, found)
	survey.Partial = survey.Partial || next != nil
	return survey, err
}
