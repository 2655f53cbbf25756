package web

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/shorthop/shorthop/internal/foundation/fault"
	"github.com/shorthop/shorthop/internal/transfer"
)

const transferPath = "/-/settings/transfer"

var errNoFile = fault.Field("file", "Choose a file to import.")

// importLabels name the options that a file can turn out to need.
var importLabels = map[string]string{"map_domain": "Move domains", "date_order": "Order in dates", "delimiter": "Between columns"}

type transferData struct {
	Labels                          map[string]string
	Domains, Teams, ExportTeams     []choice
	Formats, DateOrders, Delimiters []choice
	Report                          *importReport
}

type importReport struct {
	transfer.Report
	Team string // that the form chose, if any
}

func (a *App) transferPage(r *request) error { return a.showTransfer(r, nil) }

func (a *App) showTransfer(r *request, report *importReport) error {
	data := transferData{
		Labels:     importLabels,
		Domains:    []choice{{"", "The default, or as in a Shorthop export"}},
		Teams:      []choice{{"", "Your default team, or as in a Shorthop export"}},
		Formats:    []choice{{string(transfer.CSV), "CSV, for spreadsheets"}, {string(transfer.JSONLines), "JSON Lines, for programs"}},
		DateOrders: []choice{{"", "As the file shows"}, {"dmy", "Day first"}, {"mdy", "Month first"}},
		Delimiters: delimiters,
		Report:     report,
	}
	data.Domains = append(data.Domains, a.activeDomains(r)...)
	visible, _ := a.Auth.Teams(r.Context(), r.actor) // an import's report matters more than this list
	teams := namedTeams(visible)
	data.Teams = append(data.Teams, teams...)
	if len(teams) > 1 {
		data.ExportTeams = append([]choice{{"", "Every team that you can see"}}, teams...)
	}
	return r.render("transfer", data)
}

func (a *App) importFile(r *request) error {
	r.shownAt = transferPath
	report, err := a.runImport(r)
	if err != nil {
		r.reject("import", transferPath, err)
	}
	if err != nil && report.Rows == 0 {
		return a.showTransfer(r, nil)
	}
	return a.showTransfer(r, &importReport{report, r.value("team")})
}

func (a *App) runImport(r *request) (transfer.Report, error) {
	file, err := r.readUpload()
	if err != nil {
		return transfer.Report{}, err
	}
	options := transfer.ImportOptions{
		DryRun: r.value("dry_run") != "", ForwardQuery: r.value("forward_query") != "", Update: r.value("update") != "",
		Team: r.value("team"), Domain: r.value("domain"), MapDomain: map[string]string{},
		FileName: file.FileName(), DateOrder: r.value("date_order"), Delimiter: r.value("delimiter"),
		Progress: r.sendProgress,
	}
	for _, pair := range splitList(r.value("map_domain")) {
		from, to, ok := strings.Cut(pair, "=")
		if !ok {
			return transfer.Report{}, fault.Field("map_domain", "Write each pair of domains as old.example=new.example.")
		}
		options.MapDomain[strings.TrimSpace(from)] = strings.TrimSpace(to)
	}
	return a.Transfer.Import(r.Context(), r.actor, file, options)
}

// sendProgress writes a comment ahead of the page to come. The script shows it, and
// it keeps a proxy from giving up on a long import.
func (r *request) sendProgress(p transfer.Progress) {
	r.startPage()
	fmt.Fprintf(r.w, "<!-- %s %d %d -->\n", p.Stage, p.Rows, p.Total)
	_ = http.NewResponseController(r.w).Flush()
}

func (a *App) export(r *request) error {
	if err := a.Bodies.Hold(r.Context(), r.actor, transfer.ExportMemory()); err != nil {
		return err
	}
	format := cmp.Or(transfer.Format(r.value("format")), transfer.CSV)
	return r.download("shorthop", string(format), format.ContentType(), func(w io.Writer) error {
		return a.Transfer.Export(r.Context(), r.actor, w, transfer.ExportOptions{Format: format, Team: r.value("team"), Tags: r.values("tag")})
	})
}
