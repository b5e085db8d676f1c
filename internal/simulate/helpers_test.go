package simulate

import (
	"encoding/csv"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// small is a quick cluster that still meets every fault.
func small() Config {
	c := Default()
	c.Duration, c.Nodes, c.Sources.TimelineWindow = 4*time.Hour, 4, time.Hour
	return c
}

func write(t *testing.T, c Config) string {
	t.Helper()
	dir := t.TempDir()
	if _, err := Write(dir, c); err != nil {
		t.Fatal(err)
	}
	return dir
}

// readTree returns the files under dir by their relative path.
func readTree(t *testing.T, dir string) map[string]string {
	t.Helper()
	files, tree := map[string]string{}, os.DirFS(dir)
	err := fs.WalkDir(tree, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(tree, path)
		files[path] = string(content)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func readAll(t *testing.T, dir, folder string) string {
	t.Helper()
	var all strings.Builder
	for _, content := range readTree(t, filepath.Join(dir, folder)) {
		all.WriteString(content)
	}
	return all.String()
}

type row struct{ header, cells []string }

func (r row) text(column string) string { return r.cells[slices.Index(r.header, column)] }

// number returns 0 for an empty cell.
func (r row) number(column string) int64 {
	n, _ := strconv.ParseInt(r.text(column), 10, 64)
	return n
}

func readTruth(t *testing.T, dir, table string) []row {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(dir, TruthDir, table+".csv"))
	if err != nil {
		t.Fatal(err)
	}
	records, err := csv.NewReader(strings.NewReader(string(content))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	var rows []row
	for _, cells := range records[1:] {
		rows = append(rows, row{records[0], cells})
	}
	return rows
}

func groupBy(rows []row, column string) map[string][]row {
	groups := map[string][]row{}
	for _, r := range rows {
		groups[r.text(column)] = append(groups[r.text(column)], r)
	}
	return groups
}
