package demo

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"yarnscope/internal/query"
	"yarnscope/internal/report"
	"yarnscope/internal/tabular"
	"yarnscope/internal/web"
	"yarnscope/internal/web/findings"
)

// Tour prints what the reports find in the lake, each with the command that explains it.
func (d *Demo) Tour(ctx context.Context, out io.Writer) error {
	db, err := query.Open(ctx, d.Settings.Data)
	if err != nil {
		return err
	}
	defer db.Close()
	var nodes, applications, containers int64
	err = db.Each(ctx, func(row *sql.Rows) error { return row.Scan(&nodes, &applications, &containers) },
		"SELECT count(DISTINCT host), count(DISTINCT application_id), count(*) FROM stored_containers")
	if err != nil {
		return err
	}
	groups, err := findings.Top(ctx, db, report.Filter{}, time.Time{}, d.Settings.Reports)
	if err != nil {
		return err
	}
	var text strings.Builder
	fmt.Fprintf(&text, "All of this data is simulated: %s applications and %s containers on %d nodes.\n", humanize.Comma(applications), humanize.Comma(containers), nodes)
	for _, group := range groups {
		d.describe(&text, group)
	}
	fmt.Fprintf(&text, "\nAsk your own question:\n  %s\nThe lake is in %s. To remove it: rm -r -- %s\n",
		d.command("query", "SELECT queue, count(*) FROM applications GROUP BY ALL"), d.Settings.Data, web.ShellWord(d.Settings.Data))
	_, err = io.WriteString(out, text.String())
	return err
}

func (d *Demo) command(words ...string) string { return web.ShellCommand(d.Settings.Data, words...) }

func (d *Demo) describe(text *strings.Builder, group findings.Group) {
	fmt.Fprintf(text, "\n%s (%s)\n", group.Title, d.command("report", group.Report))
	shown := 1
	if group.Report == "regressions" {
		shown = len(group.Findings)
	}
	for _, f := range group.Findings[:min(shown, len(group.Findings))] {
		fmt.Fprintf(text, "  %s\n", tabular.Printable(f.Subject+" "+f.Detail))
		if id := cmp.Or(f.Container, f.Application); id != "" {
			fmt.Fprintf(text, "    %s\n", d.command("explain", id))
		} else if f.Pipeline != "" {
			fmt.Fprintf(text, "    %s\n", d.command("estimate", f.Pipeline))
		}
	}
	if group.Note != "" {
		fmt.Fprintf(text, "  %s\n", group.Note)
	}
}
