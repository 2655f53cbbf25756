package transfer

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/shorthop/shorthop/internal/auth"
	"github.com/shorthop/shorthop/internal/domain"
	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/record"
	"github.com/shorthop/shorthop/internal/foundation/ref"
)

// What an import remembers of the domains, teams and users that its file names.
const (
	maxNames     = 10_000 // of teams, and of users
	maxNameBytes = 512    // more than any domain, team or user has
)

// uncreatedTeam stands in a dry run for a team that the import would make. It has no links, and no domain is kept for it.
const uncreatedTeam ref.Team = -1

// places maps the domains, teams and users that a file names to this server's.
type places struct {
	fallback domain.Domain // for rows with no domain that is known here
	hosts    map[string]*placement
	team     ref.Team
	teams    map[string]ref.Team
	users    map[string]ref.User
}

// placement is where the rows of one host in the file go.
type placement struct {
	domain     ref.Domain // negative for one that is still to be registered
	registered ref.Domain // what that one became
	moved      bool       // to the fallback, without being asked
	rows       int
	err        error
}

func (j *importJob) readOptions(ctx context.Context) (err error) {
	j.places = places{hosts: map[string]*placement{}, team: j.actor.Team, teams: map[string]ref.Team{}, users: map[string]ref.User{}}
	if err := j.Domains.Refresh(ctx); err != nil {
		return err
	}
	if j.fallback, err = j.openDomain(j.options.Domain); err != nil {
		return err
	}
	for from, to := range j.options.MapDomain {
		domain, err := j.openDomain(to)
		if err != nil {
			return fault.From(err).In("map_domain")
		}
		j.hosts[MappedHost(from)] = &placement{domain: domain.ID}
	}
	if j.options.Team != "" {
		team, err := j.Auth.Owner(ctx, j.actor, j.options.Team)
		j.team = team.ID
		return err
	}
	return nil
}

// MappedHost returns the host that a key of [ImportOptions.MapDomain] names, which people also write as a URL.
func MappedHost(text string) string {
	if _, host, found := strings.Cut(text, "://"); found {
		text = host
	}
	return strings.ToLower(strings.Trim(text, " /"))
}

// openDomain finds a domain that takes new links.
func (j *importJob) openDomain(host string) (domain.Domain, error) {
	domain, err := j.Domains.Find(host)
	if err != nil {
		return domain, err
	}
	return domain, domain.CheckOpen()
}

// place decides, once for each host, where its rows go.
func (j *importJob) place(host string) *placement {
	if p, known := j.hosts[host]; known {
		return p
	}
	if len(host) > maxNameBytes {
		return &placement{err: fault.Field("domain", "%.40q is too long for a domain.", host)}
	}
	if len(j.hosts) >= domain.Max {
		return &placement{err: fault.Field("domain", "A file can name at most %d domains.", domain.Max)}
	}
	p := &placement{domain: j.fallback.ID}
	if host != "" {
		domain, err := j.openDomain(host)
		switch {
		case err == nil || fault.From(err).Code != "unknown_domain":
			p.domain, p.err = domain.ID, err
		case j.ownFormat && j.options.Domain == "":
			if _, p.err = j.Domains.ParseNewHost(host); p.err == nil {
				p.domain = ref.Domain(-1 - len(j.hosts))
			}
		default:
			p.moved = true
		}
	}
	j.hosts[strings.Clone(host)] = p
	return p
}

// registerDomains registers the domains that our own export brings, and reports on the others.
func (j *importJob) registerDomains(ctx context.Context) error {
	for _, host := range slices.Sorted(maps.Keys(j.hosts)) {
		switch p := j.hosts[host]; {
		case p.rows == 0:
			j.report.warn("No row is on %s, so mapping it has no effect.", host)
		case p.moved:
			j.report.warn("%s is not one of this server's domains, so its links (%d) go to %s. To keep their addresses, add the domain first.",
				host, p.rows, j.fallback.Host)
		case p.domain < 0:
			j.report.warn("The import adds the domain %s.", host)
			if j.options.DryRun {
				continue
			}
			var added domain.Domain
			err := j.retryThrottled(ctx, func() (err error) {
				added, err = j.Domains.Add(ctx, j.actor, host, domain.Patch{})
				return err
			})
			if fault.Is(err, fault.Conflict) { // under another spelling, or by someone else meanwhile
				added, err = j.Domains.Find(host)
			}
			if err != nil {
				return err
			}
			p.registered = added.ID
		}
	}
	return nil
}

// teamOf returns the team for a row that names one, and makes it if it is missing.
func (j *importJob) teamOf(ctx context.Context, name string) (ref.Team, error) {
	if name == "" || j.options.Team != "" {
		return j.team, nil
	}
	return remembered(j.teams, auth.FoldName(name), func() (ref.Team, error) {
		team, err := j.Auth.Owner(ctx, j.actor, name)
		if !fault.Is(err, fault.NotFound) {
			return team.ID, err
		}
		if err := auth.CheckName("team", name); err != nil {
			return 0, err
		}
		if j.options.DryRun {
			team.ID = uncreatedTeam
		} else if team, err = j.createTeam(ctx, name); err != nil {
			return 0, err
		}
		j.report.warn("The import adds the team %.64s.", name)
		return team.ID, nil
	})
}

func (j *importJob) createTeam(ctx context.Context, name string) (team auth.Team, err error) {
	err = j.retryThrottled(ctx, func() (err error) {
		team, err = j.Auth.CreateTeam(ctx, j.actor, name)
		return err
	})
	return team, err
}

func (j *importJob) retryThrottled(ctx context.Context, step func() error) error {
	return j.withHeartbeat(func() error { return record.RetryThrottled(ctx, step) })
}

// userOf returns the user with this name, or 0 if this server has none.
func (j *importJob) userOf(ctx context.Context, name string) (ref.User, error) {
	if name == "" {
		return 0, nil
	}
	return remembered(j.users, name, func() (ref.User, error) {
		user, err := j.Auth.User(ctx, j.actor, name)
		if fault.Is(err, fault.NotFound) {
			return 0, nil
		}
		return user.ID, err
	})
}

// warnOfMissingMakers names the users that the file has and this server has not.
func (j *importJob) warnOfMissingMakers() {
	const named = 20
	var missing []string
	for _, name := range slices.Sorted(maps.Keys(j.users)) {
		if j.users[name] == 0 {
			missing = append(missing, fmt.Sprintf("%.64s", name))
		}
	}
	if len(missing) > named {
		missing = append(missing[:named], "and more")
	}
	if len(missing) > 0 {
		j.report.warn("These makers are not users here, so their links are credited to whoever imports them: %s. To keep them, add the users first.",
			strings.Join(missing, ", "))
	}
}

func remembered[ID any](known map[string]ID, name string, find func() (ID, error)) (ID, error) {
	id, ok := known[name]
	if ok {
		return id, nil
	}
	id, err := find()
	if err == nil && len(known) < maxNames && len(name) <= maxNameBytes {
		known[strings.Clone(name)] = id
	}
	return id, err
}
