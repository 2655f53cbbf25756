package web

import (
	"strings"

	"github.com/shorthop/shorthop/internal/insight"
)

const (
	statsPath    = "/-/stats"
	statsCSVPath = "/-/stats.csv"
)

func (a *App) teamSubject(r *request) (subject, error) {
	team, err := a.team(r)
	if err != nil {
		return subject{}, err
	}
	scope := insight.Scope{Team: &team, Tags: r.values("tag"), Domain: r.value("domain")}
	name := []string{"team", r.team.name, scope.Domain}
	if len(scope.Tags) > 0 {
		name = []string{"tag", strings.Join(scope.Tags, " "), scope.Domain}
	}
	return subject{
		at:   r.statsAddress(statsPath, statsCSVPath, "team", "tag", "domain"),
		name: name,
		read: func(q insight.Question) (insight.Report, error) {
			return a.Insight.Team(r.Context(), r.actor, scope, q)
		},
		costly: len(scope.Tags) > 0 || scope.Domain != "",
	}, nil
}

type statsData struct {
	Dashboard  dashboard
	Domains    []choice
	UnknownTag *unknownTag
}

func (a *App) statsPage(r *request) error {
	of, err := a.teamSubject(r)
	if err != nil {
		return err
	}
	data := statsData{Dashboard: dashboard{At: of.at}, Domains: a.domainFilter(r)}
	if data.UnknownTag, err = a.findUnknownTag(r, r.team.id, of.at); err != nil {
		return err
	}
	if data.UnknownTag == nil {
		if data.Dashboard, err = a.dashboard(r, of); err != nil {
			return err
		}
	}
	return r.render("stats", data)
}
