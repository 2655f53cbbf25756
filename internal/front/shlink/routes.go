package shlink

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/front/server"
	"github.com/shorthop/shorthop/internal/shlink"
)

// protocolVersion is the release of Shlink whose API this is. Its web client turns features on by it.
const protocolVersion = "5.1.0"

var (
	errNoRoute   = fault.New(fault.NotFound, "not_found", "Shlink's API has no such route.")
	errMethod    = fault.New(fault.Invalid, "method_not_allowed", "This route does not take that method. The header Allow has those that it takes.")
	errNoMercure = fault.New(fault.Refused, "mercure_not_configured", "Shorthop sends no updates through Mercure.")
)

// audience is who may call a route. It only refuses callers before their body is read; the services check permissions in full.
type audience uint8

const (
	keyHolders      audience = iota
	writers                  // key holders who can make changes
	admins                   // with a key that can make changes
	creators                 // writers who are within their rate of new links
	creatorsByQuery          // the same, whose key may be in the query
	anyone
)

type route struct {
	audience audience
	serve    func(*Handler, context.Context, *call) (answer any, _ error) // a nil answer has no content
}

var methods = []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}

// routes has the paths that follow /rest/v3/.
var routes = map[string]route{
	"GET short-urls":                        {keyHolders, (*Handler).listLinks},
	"POST short-urls":                       {creators, (*Handler).createLink},
	"GET short-urls/shorten":                {creatorsByQuery, (*Handler).shorten},
	"GET short-urls/{name}":                 {keyHolders, (*Handler).getLink},
	"PATCH short-urls/{name}":               {writers, (*Handler).editLink},
	"DELETE short-urls/{name}":              {writers, (*Handler).deleteLink},
	"GET short-urls/{name}/redirect-rules":  {keyHolders, (*Handler).getRules},
	"POST short-urls/{name}/redirect-rules": {writers, (*Handler).setRules},
	"GET short-urls/{name}/visits":          {keyHolders, (*Handler).linkVisits},
	"DELETE short-urls/{name}/visits":       {writers, (*Handler).deleteLinkVisits},
	"GET tags":                              {keyHolders, (*Handler).listTags},
	"PUT tags":                              {writers, (*Handler).renameTag},
	"DELETE tags":                           {writers, (*Handler).deleteTags},
	"GET tags/stats":                        {keyHolders, (*Handler).tagStats},
	"GET tags/{name}/visits":                {keyHolders, (*Handler).tagVisits},
	"GET domains":                           {keyHolders, (*Handler).listDomains},
	"PATCH domains/redirects":               {admins, (*Handler).editDomain},
	"GET domains/{name}/visits":             {keyHolders, (*Handler).domainVisits},
	"GET visits":                            {keyHolders, (*Handler).visitTotals},
	"GET visits/non-orphan":                 {keyHolders, (*Handler).teamVisits},
	"GET visits/orphan":                     {keyHolders, (*Handler).orphanVisits},
	"DELETE visits/orphan":                  {writers, (*Handler).deleteOrphanVisits},
	"GET mercure-info":                      {keyHolders, (*Handler).mercureInfo},
	"GET health":                            {anyone, (*Handler).health},
}

// findRoute also sets the call's name. A ServeMux would not do, since clients leave the slashes in a code or a tag as they are.
func findRoute(w http.ResponseWriter, r *http.Request, c *call) (route, error) {
	path := strings.TrimPrefix(r.URL.EscapedPath(), server.ShlinkPath)
	if version, rest, _ := strings.Cut(path, "/"); version == "v1" || version == "v2" || version == "v3" {
		path = rest
	}
	pattern, name := patternOf(path)
	c.name, _ = url.PathUnescape(name) // the server has checked the escapes
	var allowed []string
	for _, method := range methods {
		for _, path := range []string{path, pattern} {
			found, ok := routes[method+" "+path]
			if ok && method == r.Method {
				r.Pattern = method + " " + server.ShlinkPath + path // for metrics
				return found, nil
			} else if ok {
				allowed = append(allowed, method)
				break
			}
		}
	}
	if allowed == nil {
		return route{}, errNoRoute
	}
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	return route{}, errMethod
}

// patternOf returns a path with "{name}" in place of what follows its first segment, up to any known ending.
func patternOf(path string) (pattern, name string) {
	first, name, _ := strings.Cut(path, "/")
	for _, ending := range []string{"/visits", "/redirect-rules", ""} {
		if name, ok := strings.CutSuffix(name, ending); ok && name != "" {
			return first + "/{name}" + ending, name
		}
	}
	return path, ""
}

// health ignores the stores, as the server's own checks do.
func (h *Handler) health(context.Context, *call) (any, error) {
	return shlink.Health{Status: "pass", Version: protocolVersion}, nil
}

func (h *Handler) mercureInfo(context.Context, *call) (any, error) { return nil, errNoMercure }
