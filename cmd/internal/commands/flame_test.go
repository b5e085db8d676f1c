package commands

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"yarnscope/cmd/internal/cli"
)

func drawInput(t *testing.T, input io.Reader, name string) (string, error) {
	output, root := filepath.Join(t.TempDir(), name), Root()
	root.SilenceUsage, root.SilenceErrors = true, true
	root.SetArgs([]string{"flame", "-", "-o", output})
	root.SetIn(input)
	if err := root.ExecuteContext(t.Context()); err != nil {
		return "", err
	}
	drawn, err := os.ReadFile(output)
	return string(drawn), err
}

func TestFlameWritesWhatTheNamePromises(t *testing.T) {
	const folded, gzipMagic = "a;b 1\n", "\x1f\x8b"
	for name, start := range map[string]string{"cpu": "<svg", "stackcollapse.data": folded, "cpu.pb.gz": gzipMagic, "cpu.pprof.gz": gzipMagic} {
		if got, err := drawInput(t, strings.NewReader(folded), name); !strings.HasPrefix(got, start) {
			t.Errorf("%s begins with %.20q (%v), want %q", name, got, err, start)
		}
	}
	for _, name := range []string{"cpu.png", "cpu.svg.gz"} {
		if _, err := drawInput(t, strings.NewReader(folded), name); !errors.As(err, new(cli.UsageError)) {
			t.Errorf("%s: got %v, want a usage error", name, err)
		}
	}
}

func TestFlameInput(t *testing.T) {
	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	if _, err := io.WriteString(writer, "a;b 1\n"); err != nil || writer.Close() != nil {
		t.Fatal("could not compress")
	}
	if got, err := drawInput(t, &compressed, "cpu.folded"); got != "a;b 1\n" {
		t.Errorf("gzip gives %q, %v", got, err)
	}
	if _, err := drawInput(t, strings.NewReader(""), "cpu.svg"); err == nil || !strings.Contains(err.Error(), "--data") {
		t.Errorf("an empty pipe gives %v", err)
	}
}
