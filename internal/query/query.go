// Package query answers SQL over a lake in an embedded DuckDB.
//
// A DB sees the lake as of one commit of each shard, however many follow, so a
// query never fails or sees a row twice because of a writer.
package query

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"

	_ "github.com/duckdb/duckdb-go/v2" // the driver

	"yarnscope/internal/views"
	"yarnscope/sinks/lake"
)

// DB is a snapshot of a lake, with its tables and views. It is safe for concurrent use.
type DB struct {
	Snapshot *lake.Snapshot
	sql      *sql.DB
	scratch  string            // for spills and empty tables
	defined  map[string]string // each table's definition in the engine
	unlocked bool              // Snapshot is closed
}

// Open takes a snapshot of the lake in dir.
func Open(ctx context.Context, dir string) (*DB, error) {
	snapshot, err := lake.TakeSnapshot(dir)
	if err != nil {
		return nil, err
	}
	return open(ctx, snapshot)
}

// open takes the snapshot over, even if it fails.
func open(ctx context.Context, snapshot *lake.Snapshot) (*DB, error) {
	db := &DB{Snapshot: snapshot, defined: map[string]string{}}
	if err := db.define(ctx); err != nil {
		return nil, errors.Join(db.explain(err), db.Close())
	}
	return db, nil
}

func (db *DB) define(ctx context.Context) (err error) {
	if db.scratch, err = os.MkdirTemp("", "yarnscope-query-"); err != nil {
		return err
	}
	if db.sql, err = sql.Open("duckdb", "?autoinstall_known_extensions=false&autoload_known_extensions=false"); err != nil {
		return err
	}
	// Defining a view visits every file of each table that it names, each time it
	// names it. One file has the same columns, and the rest can follow.
	samples, err := db.changedTables(1)
	if err != nil {
		return err
	}
	tables, err := db.changedTables(allFiles)
	if err != nil {
		return err
	}
	settings := fmt.Sprintf("SET GLOBAL TimeZone = 'UTC'; SET GLOBAL parquet_metadata_cache = true; SET temp_directory = %s;\n", views.Quote(db.scratch))
	_, err = db.sql.ExecContext(ctx, settings+samples+views.Derived+tables)
	return err
}

const allFiles = math.MaxInt

// changedTables returns the SQL that points the tables at the snapshot's first
// files, for those that point elsewhere.
func (db *DB) changedTables(files int) (string, error) {
	var script strings.Builder
	for _, table := range lake.Tables() {
		paths, uniform := db.Snapshot.Paths(table)
		if !uniform {
			empty, err := lake.WriteEmptyFile(db.scratch, table)
			if err != nil {
				return "", err
			}
			paths = append([]string{empty}, paths...)
		}
		paths = paths[:min(len(paths), files)]
		for i, path := range paths {
			paths[i] = views.Literal(path)
		}
		if definition := views.Stored(table, paths, !uniform); definition != db.defined[table] {
			db.defined[table] = definition
			script.WriteString(definition)
		}
	}
	return script.String(), nil
}

// Version names the commits that db sees. Equal versions hold equal rows.
func (db *DB) Version() string { return versionOf(db.Snapshot) }

func versionOf(snapshot *lake.Snapshot) string {
	version := snapshot.Settings.ID
	for _, shard := range snapshot.Shards {
		version += "-" + strconv.FormatInt(shard.Commit, 10)
	}
	return version
}

// Close releases the snapshot.
func (db *DB) Close() error {
	var err error
	if db.sql != nil {
		err = db.sql.Close()
	}
	return errors.Join(err, os.RemoveAll(db.scratch), db.unlock())
}

func (db *DB) unlock() error {
	if db.unlocked {
		return nil
	}
	db.unlocked = true
	return db.Snapshot.Close()
}

// Each runs a query and calls scan for each row.
func (db *DB) Each(ctx context.Context, scan func(*sql.Rows) error, statement string, arguments ...any) error {
	rows, err := db.sql.QueryContext(ctx, statement, arguments...)
	if err != nil {
		return db.explain(err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return db.explain(rows.Err())
}

// explain names a damaged file, which DuckDB's own errors often do not.
func (db *DB) explain(err error) error {
	if err == nil || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	for _, aboutTheSQL := range []string{"Parser Error", "Binder Error", "Catalog Error", "Conversion Error", "Permission Error"} {
		if strings.HasPrefix(err.Error(), aboutTheSQL) {
			return err
		}
	}
	// Checksums cost a reading of the whole lake, so sizes go first.
	for _, content := range []bool{false, true} {
		if problems := db.Snapshot.Verify(content); len(problems) > 0 {
			return errors.Join(problems...)
		}
	}
	return err
}
