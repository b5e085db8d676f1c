package views

import (
	"slices"
	"strings"
	"time"
)

// longestList is how many ids are worth comparing one by one.
const longestList = 200

// OfApplications is the SQL condition for the rows of some applications, in the
// form with which DuckDB reads least.
func OfApplications(ids []string) string {
	switch {
	case len(ids) == 0:
		return "false"
	case len(ids) == 1:
		return "application_id = " + Quote(ids[0])
	case len(ids) > longestList:
		return "application_id IN (SELECT unnest(" + list(ids) + "))"
	}
	// The scan itself applies list_contains, and then skips the other columns of
	// rows that fail. It would decode them all for IN.
	return "application_id BETWEEN " + Quote(slices.Min(ids)) + " AND " + Quote(slices.Max(ids)) +
		" AND list_contains(" + list(ids) + ", application_id)"
}

func list(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = Quote(text)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

// OnDays is the SQL condition that skips the files of all other days. An
// application's containers and skyline are under its own date.
func OnDays(days []time.Time) string {
	if len(days) == 0 {
		return "false"
	}
	dates := make([]string, len(days))
	for i, day := range days {
		dates[i] = day.Format("DATE '2006-01-02'")
	}
	slices.Sort(dates)
	return "date IN (" + strings.Join(slices.Compact(dates), ", ") + ")"
}
