package link

import (
	"fmt"
	"net/url"
	"strings"
)

// TakesPath reports whether l answers for the paths below its code.
func (l *Link) TakesPath() bool { return l.ForwardPath || l.Template }

// Forward returns target with the link's UTM values, and as much of the visitor's request as l passes on.
// path is what followed "/code/" and query what followed "?", both still escaped.
// It reports false for a path that cannot be passed on, which a visitor meets as a 404.
func (l *Link) Forward(target, path, query string) (_ string, ok bool) {
	switch {
	case l.Template && strings.Contains(target, PathMark):
		target, ok = expand(target, path)
	case l.ForwardPath && path != "":
		target, ok = appendPath(target, path)
	default:
		ok = path == "" || l.Template // one of a template's targets can be the same for every path
	}
	if !ok {
		return "", false
	}
	target = l.UTM.addTo(target)
	if l.ForwardQuery && query != "" {
		base, ownQuery, fragment := splitURL(target)
		target = base + mergeQueries(ownQuery, escapeStray(query, "#")) + fragment
	}
	return target, true
}

// Fallback returns where a visit to path goes once l has ended, or "" if the link names no such place.
func (l *Link) Fallback(path string) string {
	target := l.ExpiredURL
	if l.Template && strings.Contains(target, PathMark) {
		target, _ = expand(target, path)
	}
	return l.UTM.addTo(target)
}

// Destinations returns the link's URL and those of its rules, each with the UTM values.
func (l *Link) Destinations() []string {
	targets := l.routeTargets()
	for i, target := range targets {
		targets[i] = l.UTM.addTo(target)
	}
	return targets
}

// routeTargets returns the link's URL and those of its rules.
func (l *Link) routeTargets() []string {
	targets := []string{l.URL}
	for i := range l.Rules {
		targets = append(targets, l.Rules[i].URL)
	}
	return targets
}

// appendPath keeps the visitor's bytes.
func appendPath(target, path string) (string, bool) {
	base, query, fragment := splitURL(target)
	// If the target has no host yet, the visitor could supply one.
	if !hasHost(base) || hasDotDot(path) {
		return "", false
	}
	return strings.TrimSuffix(base, "/") + "/" + escapeStray(path, `#?\`) + query + fragment, true
}

// splitURL leaves the "?" on the query and the "#" on the fragment.
func splitURL(target string) (base, query, fragment string) {
	rest, fragment := cutBefore(target, "#")
	base, query = cutBefore(rest, "?")
	return base, query, fragment
}

func hasHost(base string) bool {
	_, afterScheme, _ := strings.Cut(base, ":")
	return strings.HasPrefix(afterScheme, "//") && afterScheme != "//"
}

// cutBefore is strings.Cut that leaves the separator on the second part.
func cutBefore(s, separator string) (before, from string) {
	if i := strings.Index(s, separator); i >= 0 {
		return s[:i], s[i:]
	}
	return s, ""
}

// hasDotDot reports whether path could lead above the owner's. Browsers resolve "..",
// and servers also "..%2f" (nginx), "..%5c" (IIS) and "..;" (Tomcat).
func hasDotDot(path string) bool {
	for segment := range strings.SplitSeq(pathMarks.Replace(strings.ToLower(path)), "/") {
		if name, _, _ := strings.Cut(segment, ";"); name == ".." {
			return true
		}
	}
	return false
}

var pathMarks = strings.NewReplacer("%2e", ".", "%2f", "/", "%5c", "/", `\`, "/")

// mergeQueries appends to own, which has its "?", the parameters of more whose names own does not use.
func mergeQueries(own, more string) string {
	taken := map[string]bool{}
	for parameter := range strings.SplitSeq(strings.TrimPrefix(own, "?"), "&") {
		taken[parameterName(parameter)] = parameter != ""
	}
	var kept []string
	for parameter := range strings.SplitSeq(more, "&") {
		if !taken[parameterName(parameter)] {
			kept = append(kept, parameter)
		}
	}
	switch added := strings.Join(kept, "&"); {
	case added == "":
		return own
	case own == "" || own == "?":
		return "?" + added
	default:
		return own + "&" + added
	}
}

func parameterName(parameter string) string {
	name, _, _ := strings.Cut(parameter, "=")
	if plain, err := url.QueryUnescape(name); err == nil {
		return plain
	}
	return name
}

// escapeStray escapes the bytes that no browser sends, and that would break the header or end this part of the URL.
func escapeStray(s, delimiters string) string {
	var escaped strings.Builder
	for _, b := range []byte(s) {
		if b <= ' ' || b >= 0x7f || strings.IndexByte(delimiters, b) >= 0 {
			fmt.Fprintf(&escaped, "%%%02X", b)
		} else {
			escaped.WriteByte(b)
		}
	}
	return escaped.String()
}
