package testkit

import (
	"bytes"
	"os/exec"
	"path/filepath"
	"testing"
)

// Build compiles one of the commands, such as "yarnscope", into dir.
func Build(t testing.TB, dir, command string) (path string) {
	t.Helper()
	path = filepath.Join(dir, command)
	build := exec.Command("go", "build", "-o", path, "./cmd/"+command)
	build.Dir = Root(t)
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("build %s: %v\n%s", command, err, bytes.TrimSpace(output))
	}
	return path
}
