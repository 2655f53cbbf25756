package source

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/link"
)

// This file has the spellings that an export and its reader must agree on.

// ExportVersion is in every row of an export. It goes up only when a reader that ignores
// the columns it does not know would misread a link. Version 1.0 wrote none.
const ExportVersion = 1

var originNames = map[string]link.Origin{"generated": link.Generated, "unguessable": link.Unguessable, "alias": link.Alias}

// checkVersion returns an error about the whole file if a row comes from a later version of the export.
func (c *cells) checkVersion() error {
	if version := c.count(exportVersion); version > ExportVersion {
		return fault.New(fault.Invalid, "export_too_new",
			"This export comes from a newer Shorthop: its version is %d, and this server reads up to %d. Upgrade the server, and import it again.",
			version, ExportVersion)
	}
	return nil
}

// OriginName returns the cell that reads back as o.
func OriginName(o link.Origin) string { return nameOf(originNames, o) }

// JoinTags returns the cell that reads back as tags: "a|b", or JSON where that would not.
func JoinTags(tags []string) string {
	if !slices.ContainsFunc(tags, func(tag string) bool { return strings.ContainsAny(tag, "|[") }) {
		return strings.Join(tags, "|")
	}
	list, _ := json.Marshal(tags) // strings always encode
	return string(list)
}

func nameOf[T comparable](values map[string]T, wanted T) string {
	for name, value := range values {
		if value == wanted {
			return name
		}
	}
	return ""
}

// finishOwn warns of what an export cannot bring back. Rows that a program wrote with an export's
// names have no team, and are spared the warning.
func finishOwn(c *cells, _ *Row) {
	if c.layout.columns[team] > 0 {
		c.notes.warn("An export leaves out users, the settings of domains (their redirects, teams, brand and app files), " +
			"and all statistics but click totals. A backup has them.")
	}
}
