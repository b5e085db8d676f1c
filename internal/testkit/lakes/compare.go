package lakes

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	_ "github.com/duckdb/duckdb-go/v2" // the driver

	"yarnscope/internal/views"
)

// Differences compares two lakes as a stock DuckDB sees them, through plain
// globs and in every column, and describes each table that is not the same.
func Differences(t testing.TB, got, want string) (differences []string) {
	t.Helper()
	db, err := sql.Open("duckdb", "")
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	for _, table := range Comparable() {
		glob := func(dir string) string {
			return "FROM read_parquet(" + views.Quote(filepath.Join(views.Literal(dir), table, "**", "*.parquet")) + ")"
		}
		var extra, missing int
		var example sql.NullString
		err := db.QueryRowContext(t.Context(), fmt.Sprintf(`
			WITH extra AS (%[1]s EXCEPT ALL %[2]s), missing AS (%[2]s EXCEPT ALL %[1]s)
			SELECT (SELECT count(*) FROM extra), (SELECT count(*) FROM missing),
				concat_ws(chr(10), (SELECT 'extra ' || min(extra::VARCHAR) FROM extra), (SELECT 'missing ' || min(missing::VARCHAR) FROM missing))`,
			glob(got), glob(want))).Scan(&extra, &missing, &example)
		if err != nil {
			differences = append(differences, fmt.Sprintf("%s: %v", table, err))
		} else if extra+missing > 0 {
			differences = append(differences, fmt.Sprintf("%s: %d rows extra, %d missing\n%s", table, extra, missing, example.String))
		}
	}
	return differences
}

// ExpectSame fails the test if there are Differences.
func ExpectSame(t testing.TB, got, want string) {
	t.Helper()
	if differences := Differences(t, got, want); len(differences) > 0 {
		t.Fatalf("the lakes differ:\n%s", strings.Join(differences, "\n"))
	}
}
