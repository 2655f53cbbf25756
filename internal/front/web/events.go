package web

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/shorthop/shorthop/internal/history"
	"github.com/shorthop/shorthop/internal/link"
)

// eventRow is an event as pages show it.
type eventRow struct {
	history.Event
	What     string // as in "Key created"
	Lines    []changeLine
	ShortURL string // of its link, if it has one
	Path     string // of that link's history
	Revert   *revertButton
}

// changeLine is one changed field. From is empty if it was unset.
type changeLine struct{ Label, From, To string }

// labels has the names of fields and kinds that are not just their words.
var labels = map[string]string{
	"url": "Target", "external_id": "External ID", "max_clicks": "Click limit", "starts_at": "Starts", "expires_at": "Expires",
	"blocked_by": "Stopped by", "root_url": "Root leads to", "not_found_url": "Unknown codes lead to", "yourls_token": "YOURLS token",
	"sso_issuer": "SSO issuer", "sso_subject": "SSO subject", "utm": "UTM",
	"brand_color": "Brand colour", "apple_app_site_association": "File for iOS apps", "assetlinks": "File for Android apps",
}

func label(name string) string {
	return cmp.Or(labels[name], capitalize(strings.ReplaceAll(name, "_", " ")))
}

// typeLabel turns "link.taken_down" into "Link taken down".
func typeLabel(eventType string) string {
	kind, verb, _ := strings.Cut(eventType, ".")
	return strings.TrimSpace(label(kind) + " " + strings.ReplaceAll(verb, "_", " "))
}

func (a *App) eventRow(r *request, e history.Event) eventRow {
	row := eventRow{Event: e, What: typeLabel(e.Type)}
	if e.Link.Code != "" {
		row.ShortURL = a.Domains.ShortURL(e.Link)
		row.Path = a.linkAddress(historyPath, e.Link)
	}
	for _, c := range e.Changes {
		line := changeLine{label(c.Field), showValue(r, c.Field, c.From), cmp.Or(showValue(r, c.Field, c.To), "none")}
		if string(c.From) == "true" && string(c.To) == "true" {
			line.From, line.To = "", "replaced"
		}
		switch c.Field {
		case "deleted_at", "purged": // the type says it
		case "url":
			row.Lines = slices.Insert(row.Lines, 0, line)
		default:
			row.Lines = append(row.Lines, line)
		}
	}
	return row
}

func showValue(r *request, field string, value json.RawMessage) string {
	var (
		at    time.Time
		rules []link.Rule
		texts []string
		parts map[string]string
	)
	switch {
	case string(value) == "null":
		return ""
	case string(value) == "true":
		return "yes"
	case string(value) == "false":
		return "no"
	case strings.HasSuffix(field, "_at") && json.Unmarshal(value, &at) == nil:
		return at.In(r.zone()).Format(timeLayout)
	case field == "rules" && json.Unmarshal(value, &rules) == nil:
		for _, rule := range rules {
			texts = append(texts, clip(rule.URL)+" "+ruleVisitors(rule, r.zone()))
		}
		return strings.Join(texts, "; ")
	case json.Unmarshal(value, &parts) == nil:
		for _, name := range slices.Sorted(maps.Keys(parts)) {
			texts = append(texts, name+": "+clip(parts[name]))
		}
		return strings.Join(texts, "; ")
	case json.Unmarshal(value, &texts) == nil:
		return clip(strings.Join(texts, ", "))
	}
	return clip(history.Text(value))
}
