package source

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/shorthop/shorthop/internal/link"
)

// field is a thing that a column can hold: one of a link's options, by its name, or one of these.
type field string

const (
	target          field = "url"
	code            field = "code"
	shortLink       field = "short_url"
	customLink      field = "custom_link"
	host            field = "domain"
	title           field = "title"
	clicks          field = "clicks"
	people          field = "people"
	bots            field = "bots"
	hasRules        field = "has_rules"
	tags            field = "tags"
	expiresAt       field = "expires_at"
	maxClicks       field = "max_clicks"
	forwardPath     field = "forward_path"
	redirectStatus  field = "redirect_status"
	createdAt       field = "created_at"
	forwardQuery    field = "forward_query"
	status          field = "status"
	banned          field = "blocked"
	switchedOff     field = "switched_off"
	switchedOn      field = "switched_on"
	protected       field = "has_password"
	team            field = "team"
	createdBy       field = "created_by"
	updatedAt       field = "updated_at"
	origin          field = "origin"
	passwordHash    field = "password_hash"
	expiresWhenIdle field = "expires_when_idle"
	deletedAt       field = "deleted_at"
	spentClicks     field = "spent_clicks"
	exportVersion   field = "export_version"
)

// names lists what other files call each field, best first. A column goes to the first field that
// asks for it, so "Link" is the target unless a better column is, and then the short link.
var names = []struct {
	field field
	names []string
}{
	{target, []string{"longurl", "destinationurl", "originalurl", "targeturl", "longlink", "fullurl", "redirecturl",
		"target", "destination", "url", "urls", "link", "links", "website"}},
	{code, []string{"shortcode", "code", "alias", "customalias", "keyword", "slashtag", "slug", "backhalf", "originalpath", "path"}},
	{shortLink, []string{"shorturl", "shortlink", "bitlink", "link"}},
	{customLink, []string{"customlink", "customlinks", "custombitlink", "custombitlinks"}},
	{host, []string{"domain"}},
	{title, []string{"title", "description", "name"}},
	{tags, []string{"tags", "tag"}},
	{"external_id", []string{"externalid"}},
	{clicks, []string{"clicks", "totalclicks", "visits", "hits", "engagements", "totalengagements", "visitcount", "visitssummarytotal", "visitscount", "userclicks"}},
	{createdAt, []string{"createdat", "datecreated", "created", "creationdate", "timestamp", "date"}},
	{"starts_at", []string{"startsat", "metavalidsince", "validsince"}},
	{expiresAt, []string{"expiresat", "metavaliduntil", "validuntil", "expirein", "expires", "expiry", "expirydate", "expiration", "expirationdate", "expirationat"}},
	{maxClicks, []string{"maxclicks", "metamaxvisits", "maxvisits"}},
	{forwardQuery, []string{"forwardquery"}},
	{forwardPath, []string{"forwardpath"}},
	{redirectStatus, []string{"redirectstatus"}},
	{status, []string{"status"}},
	{banned, []string{"banned", "blocked", "isbanned", "isblocked"}},
	{switchedOff, []string{"deleted", "disabled", "isdeleted", "isdisabled", "inactive"}},
	{switchedOn, []string{"active", "enabled", "isactive", "isenabled"}},
	{deletedAt, []string{"deletedat", "disabledat"}},
	{protected, []string{"haspassword", "password", "passwordprotected", "protected"}},
}

// ownFields are read from Shorthop's exports alone, by their own names.
var ownFields = []field{team, createdBy, updatedAt, origin, passwordHash, expiresWhenIdle, spentClicks, exportVersion}

// pastFields say what happened to a link so far, which a new link does not take over.
var pastFields = []field{clicks, people, bots, spentClicks, createdAt, createdBy, updatedAt, team, origin, expiresWhenIdle}

// layout says which cell of a row holds each field.
type layout struct {
	format  Format
	columns map[field]int // counted from 1, with 0 for a field that is absent
	names   []string      // of the columns, as the file spells them
	isJSON  bool

	accounted map[int]bool // by index: the column holds a field, or has been noted as ignored
}

// newLayout reads the names of columns. It returns nil if none of them is a target.
func newLayout(header []string, isJSON bool) *layout {
	keys := make([]string, len(header))
	for i, name := range header {
		if name = strings.TrimSpace(name); len(name) <= maxNameBytes {
			keys[i] = nameKey(name)
		}
	}
	d := findDialect(keys, isJSON)
	l := &layout{format: d.format, columns: map[field]int{}, names: header, isJSON: isJSON}
	claim := func(f field, name string) {
		if at := slices.Index(keys, name); at >= 0 && l.columns[f] == 0 {
			l.columns[f], keys[at] = at+1, ""
		}
	}
	for _, known := range names {
		for _, name := range known.names {
			claim(known.field, name)
		}
	}
	for f, name := range d.names {
		claim(f, name)
	}
	if d.format == Shorthop {
		for _, f := range ownFields {
			claim(f, nameKey(string(f)))
		}
	}
	if d.options {
		for _, o := range link.AllOptions {
			claim(field(o.Name), nameKey(o.Name))
		}
	}
	if l.columns[target] == 0 {
		return nil
	}
	return l.account()
}

// account marks the columns that hold a field as used. It must be called once the columns are set.
func (l *layout) account() *layout {
	l.accounted = make(map[int]bool, len(l.columns))
	for _, at := range l.columns {
		l.accounted[at-1] = true
	}
	return l
}

// ignore makes the columns of some fields count as unknown ones.
func (l *layout) ignore(fields []field) {
	for _, f := range fields {
		delete(l.accounted, l.columns[f]-1)
		delete(l.columns, f)
	}
}

// columnName returns what a report calls the column with this index.
func (l *layout) columnName(i int) string {
	if i < len(l.names) && strings.TrimSpace(l.names[i]) != "" {
		return fmt.Sprintf("%.*s", maxNameBytes, strings.TrimSpace(l.names[i]))
	}
	return fmt.Sprint("column ", i+1)
}

// nameKey drops what varies between spellings of a column's name.
func nameKey(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// size returns how many fields l has found.
func (l *layout) size() int { return len(l.columns) }

// cell returns the text of one field, without the space around it.
func (e entry) cell(f field) string {
	if at := e.layout.columns[f]; at > 0 && at <= len(e.cells) {
		return strings.TrimSpace(e.cells[at-1])
	}
	return ""
}
