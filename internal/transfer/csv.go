package transfer

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/shorthop/shorthop/internal/foundation/sheet"
	"github.com/shorthop/shorthop/internal/transfer/source"
)

// fixedColumns come first in a CSV export, in this order, since a program may read them by position.
var fixedColumns = []string{
	"code", "domain", "short_url", "url", "title", "tags", "clicks", "status", "created_at", "updated_at", "starts_at", "expires_at", "deleted_at",
	"team", "created_by", "external_id", "max_clicks", "spent_clicks", "forward_query", "forward_path", "redirect_status", "rules",
	"origin", "blocked", "expires_when_idle", "has_password", "password_hash",
	"template", "confirm", "expired_url", "utm", "card", "export_version",
}

// column is a field of [exported], or one of its options.
type column struct {
	name  string
	index []int
}

var columns = exportColumns()

func exportColumns() (all []column) {
	for _, field := range reflect.VisibleFields(reflect.TypeFor[exported]()) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			all = append(all, column{name, field.Index})
		}
	}
	// As an unsigned number, the -1 of a column that is not fixed sorts last.
	place := func(c column) uint { return uint(slices.Index(fixedColumns, c.name)) }
	slices.SortStableFunc(all, func(a, b column) int { return cmp.Compare(place(a), place(b)) })
	return all
}

func exportHeader() (names []string) {
	for _, c := range columns {
		names = append(names, c.name)
	}
	return names
}

// cells returns e as a row of CSV in which nothing can run as a formula.
func (e *exported) cells() []string {
	cells := make([]string, len(columns))
	for i, c := range columns {
		cells[i] = sheet.Escape(cell(reflect.ValueOf(e).Elem().FieldByIndex(c.index)))
	}
	return cells
}

func cell(field reflect.Value) string {
	if field.IsZero() && field.Kind() != reflect.Bool {
		return ""
	}
	switch value := field.Interface().(type) {
	case time.Time:
		return value.Format(time.RFC3339Nano)
	case []string:
		return source.JoinTags(value)
	}
	if kind := field.Kind(); kind == reflect.Slice || kind == reflect.Pointer {
		text, _ := json.Marshal(field.Interface()) // strings and numbers always encode
		return string(text)
	}
	return fmt.Sprint(field.Interface())
}
