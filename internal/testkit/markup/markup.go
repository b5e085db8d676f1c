// Package markup puts HTML where a simulated cluster has names, for tests that
// check that it stays text.
package markup

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Text throws an error if a page runs it. It has nothing that would end a field of a log.
const Text = "<script>ran++</script>"

// Plant rewrites the files under dir. Text becomes part of the names of pipelines,
// a queue, a host, a function and an ML job's output, and log links become scripts.
func Plant(t testing.TB, dir string) {
	t.Helper()
	replacer := strings.NewReplacer(
		"FraudDetection", "Fraud/../"+Text, "clickstream", Text, "wide-and-deep", Text, "production", "p"+Text, "analytics", "a"+Text, "node0001.sim.example", "n"+Text,
		"Scorer", Text, "Sessions", Text, "/user/ml/ctr", Text, `"container.log.address":"http:`, `"container.log.address":"javascript:`)
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		return os.WriteFile(path, []byte(replacer.Replace(string(content))), 0o600)
	})
	if err != nil {
		t.Fatal(err)
	}
}
