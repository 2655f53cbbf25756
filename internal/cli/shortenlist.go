package cli

import (
	"cmp"
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shorthop/shorthop/client"
	"github.com/shorthop/shorthop/internal/transfer/list"
	"github.com/shorthop/shorthop/internal/transfer/source"
)

const (
	maxListRows = 100_000
	listBatch   = 100 // the most that the server takes in one batch if each has a password
)

var errNothingToShorten = usagef(`give a URL, or a list of them with --file or on standard input. Run "shorthop shorten --help" for usage`)

// listFlags say how shorten reads a list.
type listFlags struct {
	File string `short:"f" help:"Shorten every URL in this list or spreadsheet, and print a CSV. The other flags apply to each row."`
	fileFlags
}

// listFile returns the name of the list to shorten, or "" for a single URL.
func (c *shortenCommand) listFile(std *stdio) (file string, _ error) {
	switch {
	case c.URL == nil && c.File == "" && isTerminal(std.in):
		return "", errNothingToShorten
	case c.URL == nil:
		file = cmp.Or(c.File, "-")
	case c.File != "":
		return "", usagef("give a URL or --file, not both")
	case *c.URL == "-" || namesFile(*c.URL):
		file = *c.URL
	default:
		return "", nil
	}
	switch {
	case c.Alias != "":
		return "", usagef("--alias goes with one URL: give a list a column named alias")
	case file == "-" && c.Password == "-":
		return "", usagef("standard input cannot hold both the list and the password")
	}
	return file, nil
}

// namesFile reports whether an argument is a file and cannot be meant as a site, which "example.com" is even if there is such a file.
func namesFile(arg string) bool {
	info, err := os.Stat(arg)
	return (filepath.IsAbs(arg) || strings.HasPrefix(arg, ".") || hasListExtension(arg)) && err == nil && !info.IsDir()
}

func hasListExtension(arg string) bool {
	return slices.Contains([]string{".txt", ".csv", ".tsv", ".xlsx", ".json", ".jsonl"}, strings.ToLower(filepath.Ext(arg)))
}

// shortenList reads the whole list first, so that one which cannot be read makes no link.
func (c *shortenCommand) shortenList(ctx context.Context, std *stdio, api *client.Client, file string, common client.NewLink) error {
	rows, err := c.readList(std, file)
	if err != nil {
		return err
	}
	table, failed := csv.NewWriter(std.out), 0
	if !std.json {
		_ = table.Write(list.Header()) // Error has the failure of any write
	}
	pace := pacer{size: listBatch}
	for rest := rows; len(rest) > 0; {
		part := rest[:min(len(rest), pace.size)]
		links, err := shortenRows(ctx, api, part, common)
		if err != nil {
			if err = pace.slowDown(ctx, std, len(part), err); err == nil {
				continue
			}
			table.Flush()
			return fmt.Errorf("stopped at line %d: %w", part[0].Line, err)
		}
		pace.speedUp()
		rest = rest[len(part):]
		for i, row := range part {
			if row.Err != nil {
				failed++
			}
			if err := printListRow(std, table, row, links[i]); err != nil {
				return err
			}
		}
		if table.Flush(); table.Error() != nil {
			return table.Error()
		}
	}
	if failed > 0 {
		return fmt.Errorf("%d of %s failed", failed, plural(len(rows), "row"))
	}
	return nil
}

func (c *shortenCommand) readList(std *stdio, file string) ([]list.Row, error) {
	in, err := std.open(file)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	content, err := io.ReadAll(io.LimitReader(in, list.MaxBytes+1))
	switch {
	case err != nil:
		return nil, err
	case len(content) > list.MaxBytes:
		return nil, list.ErrTooLarge
	case len(content) == 0 && c.URL == nil && c.File == "":
		return nil, errNothingToShorten
	}
	rows, warnings, err := list.Read(content, source.Options{Name: file, DateOrder: c.DateOrder, Delimiter: c.Delimiter}, maxListRows)
	for _, warning := range warnings {
		std.notef("warning: %s", warning)
	}
	return rows, err
}

// shortenRows returns a link for each row, or else sets the row's error.
func shortenRows(ctx context.Context, api *client.Client, rows []list.Row, common client.NewLink) ([]*client.Link, error) {
	var (
		asked  []client.NewLink
		places []int // of those, among the rows
	)
	for i := range rows {
		if row := &rows[i]; row.Err == nil {
			var link client.NewLink
			if link, row.Err = linkOfRow(row, common); row.Err == nil {
				asked, places = append(asked, link), append(places, i)
			}
		}
	}
	links := make([]*client.Link, len(rows))
	if len(asked) == 0 {
		return links, nil
	}
	results, err := api.CreateLinks(ctx, asked)
	for i, result := range results {
		if links[places[i]] = result.Link; result.Error != nil {
			rows[places[i]].Err = result.Error
		}
	}
	return links, err
}

// linkOfRow returns the link that the flags ask for, with the row's own values in place of theirs. The two are
// merged as JSON, where link.Options and [client.NewLink] have the same names, so a new option needs nothing here.
func linkOfRow(row *list.Row, common client.NewLink) (link client.NewLink, _ error) {
	fields := map[string]any{}
	for _, layer := range []any{common, row.Options} {
		var own map[string]json.RawMessage
		if err := recode(layer, &own); err != nil {
			return link, err
		}
		for name, value := range own {
			if string(value) != "false" { // a row has false also for a column that it lacks
				fields[name] = value
			}
		}
	}
	if err := recode(fields, &link); err != nil {
		return link, err
	}
	link.Alias, link.Domain, link.Tags = row.Alias, cmp.Or(common.Domain, row.Domain), slices.Concat(row.Tags, common.Tags)
	if common.IdempotencyKey != "" {
		link.IdempotencyKey = fmt.Sprintf("%s#%d", common.IdempotencyKey, row.Line)
	}
	return link, nil
}

func recode(from, into any) error {
	text, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}

func printListRow(std *stdio, table *csv.Writer, row list.Row, link *client.Link) error {
	result := list.Result{Line: row.Line, URL: inert(row.URL)}
	switch {
	case std.json && row.Err != nil:
		std.fail(linkError{row.URL, row.Err})
		return nil
	case std.json:
		return std.printJSON(link)
	case row.Err != nil:
		result.Problem = inert(row.Err.Error())
	default:
		result.ShortURL = inert(link.ShortURL)
	}
	return table.Write(result.Cells())
}
