package paging

import (
	"context"

	"github.com/shorthop/shorthop/internal/foundation/ref"
	"github.com/shorthop/shorthop/internal/link"
)

// surveyLimit is the limit of a survey's pager, by which a backend sizes its reads.
const surveyLimit = 5000

// Survey implements [link.Store].
func (l Lister) Survey(ctx context.Context, filter link.Filter, found link.BriefFunc) (link.Survey, error) {
	teams, budget, ownBudget := filter.Teams, l.newBudget(filter), rowsATeam
	if len(teams) == 0 {
		teams, ownBudget = []ref.Team{filter.Team}, 0
	}
	s := surveyor{found: found, sortText: filter.SortText}
	for _, team := range teams {
		one := ofTeam(filter, team)
		pager := newScanner(surveyLimit, &one, budget, ownBudget)
		pager.surveyor = &s
		if err := l.readTeam(ctx, one, "", pager); err != nil {
			return link.Survey{}, err
		}
		s.survey.Partial = s.survey.Partial || pager.page.Next != "" || pager.scanned != nil
	}
	s.flush()
	return s.survey, nil
}

// surveyor adds links to a survey, and hands them on in batches.
type surveyor struct {
	survey   link.Survey
	found    link.BriefFunc
	sortText func(*link.Link) string
	batch    []link.Brief
}

func (s *surveyor) add(l *link.Link) {
	if s.survey.Add(l); s.found == nil {
		return
	}
	brief := l.Brief()
	if s.sortText != nil {
		brief.Text = s.sortText(l)
	}
	if s.batch = append(s.batch, brief); len(s.batch) == link.BriefsABatch {
		s.flush()
		s.batch = make([]link.Brief, 0, link.BriefsABatch)
	}
}

func (s *surveyor) flush() {
	if len(s.batch) > 0 {
		s.found(s.batch)
		s.batch = nil
	}
}
