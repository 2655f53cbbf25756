package pull

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/shlink"
	"github.com/shorthop/shorthop/internal/transfer"
)

// noteDomains starts the list of Shlink's hosts. A restricted API key sees only some domains, so reading the links can add more.
func (r *run) noteDomains(domains shlink.Domains) {
	r.hosts = map[string]string{}
	for _, d := range domains.Data {
		if r.hosts[strings.ToLower(d.Domain)] = ""; d.IsDefault {
			r.defaultHost = d.Domain
		}
	}
}

// importDomains decides where the links of each host go. A host that keeps its name is added, and gets its redirects.
func (r *run) importDomains(ctx context.Context, domains shlink.Domains) error {
	for from, to := range r.MapDomain {
		if _, known := r.hosts[transfer.MappedHost(from)]; !known {
			return fmt.Errorf("--map-domain: Shlink has no domain %s, but it has %s", from, strings.Join(slices.Sorted(maps.Keys(r.hosts)), ", "))
		}
		r.hosts[transfer.MappedHost(from)] = to
	}
	for _, host := range slices.Sorted(maps.Keys(r.hosts)) {
		var own shlink.Redirects
		if i := slices.IndexFunc(domains.Data, func(d shlink.Domain) bool { return strings.EqualFold(d.Domain, host) }); i >= 0 {
			own = domains.Data[i].Redirects
		}
		fallback := domains.DefaultRedirects
		err := r.retrier.do(ctx, func() error {
			return r.importDomain(ctx, host, shlink.Redirects{
				BaseURL: cmp.Or(own.BaseURL, fallback.BaseURL), Regular404: cmp.Or(own.Regular404, fallback.Regular404),
				InvalidShortURL: cmp.Or(own.InvalidShortURL, fallback.InvalidShortURL),
			})
		})
		if status, _ := statusOf(err); status == http.StatusBadRequest {
			return fmt.Errorf("domain %s: %w Send its links to another with --map-domain", host, err)
		} else if err != nil {
			return fmt.Errorf("domain %s: %w", host, err)
		}
	}
	return nil
}

func (r *run) importDomain(ctx context.Context, host string, redirects shlink.Redirects) error {
	var here client.Domain
	if r.hosts[host] == "" {
		var err error
		here, err = r.to.Domain(ctx, host)
		switch status, _ := statusOf(err); {
		case err == nil:
		case status != http.StatusNotFound && client.ErrorCode(err) != "unknown_domain":
			return err
		case r.Domain != "":
			r.hosts[host] = r.Domain
		default:
			if err := r.addDomain(ctx, host); err != nil {
				return err
			}
		}
	}
	if r.hosts[host] = cmp.Or(r.hosts[host], host); r.hosts[host] != host {
		if redirects != (shlink.Redirects{}) {
			r.warn("The links of %s go to %s, which keeps its own redirects for its root and for unknown codes.", host, r.hosts[host])
		}
		return nil
	}
	return r.setRedirects(ctx, host, here, redirects)
}

func (r *run) addDomain(ctx context.Context, host string) (err error) {
	if !r.DryRun {
		_, err = r.to.CreateDomain(ctx, client.NewDomain{Host: host})
	}
	if err == nil {
		r.report.Domains = append(r.report.Domains, host)
	}
	return err
}

// setRedirects copies the fallback URLs that the domain lacks in Shorthop.
// Shlink has a single one for both expired links and unknown codes.
func (r *run) setRedirects(ctx context.Context, host string, here client.Domain, theirs shlink.Redirects) error {
	if theirs.Regular404 != nil && *theirs.Regular404 != textOf(theirs.InvalidShortURL) {
		r.warn("%s: its redirect for paths that are no codes, to %.200s, is left out. Here they go where unknown codes do.", host, *theirs.Regular404)
	}
	root, invalid := textOf(theirs.BaseURL), textOf(theirs.InvalidShortURL)
	for _, redirect := range []struct {
		of, here, theirs string
		patch            client.DomainPatch
	}{
		{"its root", here.RootURL, root, client.DomainPatch{RootURL: client.Set(root)}},
		{"unknown codes", here.NotFoundURL, invalid, client.DomainPatch{NotFoundURL: client.Set(invalid)}},
		{"expired links", here.ExpiredURL, invalid, client.DomainPatch{ExpiredURL: client.Set(invalid)}},
	} {
		var why string
		switch {
		case redirect.theirs == "" || strings.TrimSuffix(redirect.here, "/") == strings.TrimSuffix(redirect.theirs, "/"):
		case redirect.here != "":
			why = "It leads to " + redirect.here + " here."
		case strings.Contains(redirect.theirs, "{DOMAIN}") || strings.Contains(redirect.theirs, "{ORIGINAL_PATH}"):
			why = "Shorthop has no such placeholders."
		case !r.DryRun:
			_, err := r.to.EditDomain(ctx, host, redirect.patch)
			if status, _ := statusOf(err); status == http.StatusBadRequest || status == http.StatusUnprocessableEntity {
				why = err.Error()
			} else if err != nil {
				return err
			}
		}
		if why != "" {
			r.warn("%s: its redirect for %s, to %.200s, is left out. %s", host, redirect.of, redirect.theirs, why)
		}
	}
	return nil
}
