package source

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/shorthop/shorthop/internal/foundation/weburl"
	"github.com/shorthop/shorthop/internal/link"
)

// parse returns the links of an entry: one, or in Bitly's files one for each of its codes.
// Its error is about the whole file.
func (f *File) parse(e entry) ([]Row, error) {
	c := cells{entry: e, dates: &f.dates, notes: &f.notes}
	if err := c.checkVersion(); err != nil {
		return nil, err
	}
	row := Row{
		Line: e.line, Size: e.size, layout: e.layout,
		Options:   c.options(),
		CreatedAt: c.time(createdAt), Clicks: c.count(clicks), Protected: c.protected(),
		KnowsForwardQuery: c.value(forwardQuery) != "",

		Team: e.cell(team), CreatedBy: e.cell(createdBy), UpdatedAt: c.time(updatedAt),
		Origin: oneOf(&c, origin, originNames, link.Alias), DeletedAt: c.time(deletedAt),
		PasswordHash: e.cell(passwordHash), ExpiresWhenIdle: c.flag(expiresWhenIdle),
	}
	c.readState(&row)
	row.Host, row.Code = c.address()
	if finish := products[e.layout.format].finish; finish != nil {
		finish(&c, &row)
	}
	customLinks := c.customLinks()
	if strings.ContainsRune(row.URL+row.Code, utf8.RuneError) {
		c.fail("The URL or the code has bytes that are not in the file's encoding. Save the file as UTF-8.")
	}
	if ambiguous, ok := errors.AsType[ambiguousDateError](c.err); ok {
		return nil, needsOption("date_order", "Line %d: the date %q can be read day first or month first. Say which comes first.",
			e.line, string(ambiguous))
	}
	row.Err = c.err

	rows := []Row{row}
	for _, custom := range customLinks {
		other := row
		other.Host, other.Code = splitShortLink(custom)
		other.Clicks, other.Bots = 0, 0 // the row has one total for all its codes
		switch {
		case rows[0].Code == "":
			rows[0].Host, rows[0].Code = other.Host, other.Code
		case row.Err == nil && (other.Host != row.Host || other.Code != row.Code):
			if len(rows) == maxRowCodes || (len(rows)+1)*e.size.Bytes > maxRowBytes {
				return []Row{{Line: e.line, Err: errRowTooLarge}}, nil
			}
			rows = append(rows, other)
		}
	}
	return rows, nil
}

const relativeTarget = "The target %.100q is a path on the old site. Write it as a whole URL."

// cells reads the values of one entry, and keeps the first thing that is wrong with it.
type cells struct {
	entry
	dates *dates
	notes *notes
	err   error
}

func (c *cells) fail(format string, args ...any) {
	if c.err == nil {
		c.err = badRow(format, args...)
	}
}

// blanks are what people and programs write for no value.
var blanks = []string{"-", "–", "—", "n/a", "#n/a", "na", "nan", "null", "none", "never", `\n`}

// value is cell for fields that are not free text, where "n/a" can only mean nothing.
func (c *cells) value(f field) string {
	text := c.cell(f)
	if len(text) <= len("never") && slices.Contains(blanks, strings.ToLower(text)) {
		return ""
	}
	return text
}

// address returns the host and the code, from their own columns or else from the short link.
func (c *cells) address() (string, string) {
	named, path := c.value(host), c.cell(code)
	if c.layout.format == Shorthop {
		if c.layout.columns[code] == 0 {
			_, path = splitShortLink(c.value(shortLink))
		}
		return named, path // no domain means the default one, whatever it was called there
	}
	if strings.EqualFold(named, "default") { // Shlink's word for none
		named = ""
	}
	named, _ = splitShortLink(named + "/")
	linkHost, linkCode := splitShortLink(c.value(shortLink))
	switch {
	case strings.Contains(path, "://"):
		linkHost, path = splitShortLink(path)
	case c.layout.format == ShlinkCSV:
		path = weburl.Unescape(path)
	}
	return cmp.Or(named, linkHost), cmp.Or(strings.Trim(path, "/"), linkCode)
}

// splitShortLink takes "https://s.example/menu" or "s.example/menu". Text without a slash is a code.
func splitShortLink(text string) (host, code string) {
	if _, rest, found := strings.Cut(text, "://"); found {
		text = rest + "/"
	}
	host, code, found := strings.Cut(text, "/")
	if !found {
		return "", text
	}
	if end := strings.IndexAny(code, "?#"); end >= 0 {
		code = code[:end]
	}
	return strings.ToLower(host), weburl.Unescape(strings.Trim(code, "/"))
}

// options reads each of a link's options as its type says.
func (c *cells) options() (d link.Options) {
	for _, o := range link.AllOptions {
		f := field(o.Name)
		switch value := o.Of(&d).(type) {
		case *string:
			*value = c.cell(f)
		case *[]string:
			*value = c.tags(f)
		case *time.Time:
			*value = c.time(f)
		case *bool:
			*value = c.flag(f)
		case *int:
			*value = int(c.count(f))
		case *int64:
			*value = c.count(f)
		default:
			c.decode(f, value)
		}
	}
	return d
}

func (c *cells) count(f field) int64 {
	text := c.value(f)
	n, ok := parseCount(text)
	if !ok && text != "" {
		c.fail("%.40q is not a count. Write a whole number, such as 1200.", text)
	}
	return n
}

func (c *cells) time(f field) time.Time {
	t, err := c.dates.parse(c.value(f))
	if _, ambiguous := errors.AsType[ambiguousDateError](err); ambiguous {
		c.err = err
	} else if err != nil {
		c.fail("%.40q is not a date that can be read. Write it as 2024-12-31 or 2024-12-31T18:30:00+01:00.", c.cell(f))
	}
	return t
}

var flags = map[string]bool{
	"true": true, "yes": true, "y": true, "t": true, "1": true, "on": true, "x": true,
	"false": false, "no": false, "n": false, "f": false, "0": false, "off": false,
}

func (c *cells) flag(f field) bool { return oneOf(c, f, flags, false) }

// protected takes a flag, or the password itself in whatever form the file has it.
func (c *cells) protected() bool {
	text := c.value(protected)
	set, isFlag := flags[strings.ToLower(text)]
	return set || text != "" && !isFlag
}

var statuses = map[string]link.Status{
	"": link.Active, "active": link.Active, "enabled": link.Active, "scheduled": link.Active,
	"hidden": link.Active, "archived": link.Active, // out of the list, but still redirecting
	"deleted": link.Deleted, "removed": link.Deleted, "trashed": link.Deleted, "expired": link.Expired,
	"disabled": link.Deleted, "inactive": link.Deleted, "deactivated": link.Deleted, "paused": link.Deleted,
	"blocked": link.Blocked, "banned": link.Blocked, "suspended": link.Blocked, "spam": link.Blocked,
	"closed": link.Deleted, "off": link.Deleted, "offline": link.Deleted, "revoked": link.Deleted,
	"usedup": link.UsedUp,
}

// readState errs on the side of a closed link.
func (c *cells) readState(row *Row) {
	state, known := statuses[nameKey(c.value(status))]
	switch {
	case known:
	case c.layout.format == Table: // a spreadsheet has its own idea of a status
		c.notes.warn("Links with a status that is not known here are imported open. Write deleted for any that should be closed.")
	default:
		c.fail("The status %.40q may mean that the link was closed. Change it to active or deleted.", c.cell(status))
	}
	row.Blocked = c.flag(banned) || state == link.Blocked
	row.Deleted = state == link.Deleted || !row.DeletedAt.IsZero() || c.flag(switchedOff) || !oneOf(c, switchedOn, flags, true) ||
		state == link.Expired && row.ExpiresAt.IsZero() || state == link.UsedUp && row.MaxClicks == 0
	switch {
	case state == link.UsedUp:
		row.SpentClicks = row.MaxClicks
	case c.layout.format == Shorthop:
		row.SpentClicks = c.count(spentClicks)
	default:
		row.SpentClicks = row.Clicks
	}
}

// decode reads a cell that holds JSON.
func (c *cells) decode(f field, into any) {
	text := c.value(f)
	if text == "" {
		return
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields() // without one of its conditions, a rule would take other visitors
	if err := decoder.Decode(into); err != nil {
		c.fail("The column %s does not hold the JSON that an export writes: %.100v.", f, err)
	} else if decoder.InputOffset() < int64(len(text)) {
		c.fail("The column %s has text after the end of its JSON.", f)
	}
}

func oneOf[T any](c *cells, f field, values map[string]T, absent T) T {
	text := c.value(f)
	if text == "" {
		return absent
	}
	value, known := values[strings.ToLower(text)]
	if !known {
		c.fail("%.40q is not a value for its column. Write one of: %s.", text, strings.Join(slices.Sorted(maps.Keys(values)), ", "))
	}
	return value
}
