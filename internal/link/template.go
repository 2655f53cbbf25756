package link

import (
	"net/url"
	"strings"

	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/foundation/weburl"
)

// PathMark stands in the targets of a template for what follows the code in a visit.
const PathMark = "{path}"

// escapedPathMark is what screening makes of a mark in a target's path.
const escapedPathMark = "%7Bpath%7D"

var (
	errMarkInHost = fault.Field("url", "Visitors could choose the host with %s there. Put it after the host, as in https://example.com/%[1]s.", PathMark)
	errMarkInName = fault.Field("url", "Visitors could name a parameter with %s there. Make it a value, as in ?q=%[1]s.", PathMark)
)

// normalizeTemplate gives the screened targets of a template their stored form, and checks the place of each mark.
func (d *Options) normalizeTemplate() error {
	if !d.Template {
		return nil
	}
	if err := normalizeMarks(&d.URL); err != nil {
		return err
	}
	for i := range d.Rules {
		if err := normalizeMarks(&d.Rules[i].URL); err != nil {
			return inRule(i, err)
		}
	}
	if err := normalizeMarks(&d.ExpiredURL); err != nil {
		return fault.From(err).In("expired_url")
	}
	return nil
}

func normalizeMarks(target *string) error {
	*target = strings.ReplaceAll(*target, escapedPathMark, PathMark)
	base, query, _ := splitURL(*target)
	if before, _, found := strings.Cut(base, PathMark); found {
		if _, afterSlashes, _ := strings.Cut(before, "://"); !hasHost(before) || strings.IndexByte(afterSlashes, '/') <= 0 {
			return errMarkInHost
		}
	}
	for parameter := range strings.SplitSeq(query, "&") {
		if name, _, _ := strings.Cut(parameter, "="); strings.Contains(name, PathMark) {
			return errMarkInName
		}
	}
	return nil
}

// expand puts a visitor's path, which is still escaped, in place of each mark.
// It reports false for a path that would climb out of its place, or make the target far too long.
func expand(target, path string) (string, bool) {
	if hasDotDot(path) || strings.Count(target, PathMark)*len(path) > weburl.MaxTargetBytes {
		return "", false
	}
	base, query, fragment := splitURL(target)
	expanded := strings.ReplaceAll(base, PathMark, escapeSegments(path, url.PathEscape))
	// The owner's text can make ".." of a harmless path, as "/.{path}" does of ".".
	if expanded != base && hasDotDot(expanded) {
		return "", false
	}
	query = strings.ReplaceAll(query, PathMark, escapeValue(weburl.Unescape(path)))
	fragment = strings.ReplaceAll(fragment, PathMark, escapeSegments(path, escapeValue)) // pages read parameters there too
	return expanded + query + fragment, true
}

func escapeSegments(path string, escape func(string) string) string {
	segments := strings.Split(path, "/")
	for i, segment := range segments {
		segments[i] = escape(weburl.Unescape(segment))
	}
	return strings.Join(segments, "/")
}

// escapeValue writes a space as %20, since only some readers take "+" for one.
func escapeValue(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }
