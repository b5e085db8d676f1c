// Package views is the SQL that presents a lake's files as its tables and
// views. yarnscope's own queries and a stock DuckDB get the same definitions.
package views

import (
	_ "embed"
	"fmt"
	"path/filepath"
	"strings"

	"yarnscope/schemas"
)

// Derived defines the views that rest on the stored tables.
//
//go:embed views.sql
var Derived string

// Stored defines a table over Parquet files or globs. The three tables that
// Derived completes are named stored_....
func Stored(table string, paths []string, unionByName bool) string {
	if table == schemas.Applications || table == schemas.Containers || table == schemas.Skylines {
		table = "stored_" + table
	}
	quoted := make([]string, len(paths))
	for i, path := range paths {
		quoted[i] = Quote(path)
	}
	return fmt.Sprintf("CREATE OR REPLACE VIEW %s AS FROM read_parquet([%s],\n  hive_partitioning = true, hive_types = {'date': DATE}, union_by_name = %t);\n",
		table, strings.Join(quoted, ", "), unionByName)
}

// ForStockDuckDB returns the views.sql of the lake at an absolute path.
func ForStockDuckDB(dir string, tables []string) string {
	var sql strings.Builder
	sql.WriteString("-- yarnscope's tables and views for a stock DuckDB: duckdb -init views.sql\n" +
		"-- Every writer rewrites this file. If the lake has been copied, correct the paths.\n\n")
	for _, table := range tables {
		sql.WriteString(Stored(table, []string{filepath.Join(Literal(dir), table, "**", "*.parquet")}, true))
	}
	return sql.String() + "\n" + Derived
}

var globCharacters = strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]")

// Literal returns a glob that matches only path.
func Literal(path string) string { return globCharacters.Replace(path) }

// Quote returns text as an SQL string.
func Quote(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
