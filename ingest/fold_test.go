package ingest_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"yarnscope/ingest"
	"yarnscope/internal/testkit"
	"yarnscope/schemas"
)

func perfData(t testing.TB, elements ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(testkit.SharedData(t, "perf"), filepath.Join(elements...)))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func foldText(t testing.TB, text string, options ingest.FoldOptions) (string, ingest.FoldSummary) {
	t.Helper()
	var out strings.Builder
	summary, err := ingest.Fold(&out, strings.NewReader(text), options)
	if err != nil {
		t.Fatal(err)
	}
	return out.String(), summary
}

func weightsByRoot(t testing.TB, folded string) map[string]int64 {
	t.Helper()
	weights := map[string]int64{}
	for line := range strings.Lines(folded) {
		weight, err := strconv.ParseInt(line[strings.LastIndexByte(line, ' ')+1:len(line)-1], 10, 64)
		if err != nil {
			t.Fatal(err)
		}
		weights[line[:strings.IndexAny(line, "; ")]] += weight
	}
	return weights
}

func TestFoldMatchesStackcollapsePerf(t *testing.T) {
	variants := map[string]ingest.FoldOptions{
		"": {}, "pid": {PID: true}, "tid": {TID: true}, "kernel": {Kernel: true}, "jit": {JIT: true},
		"all": {Kernel: true, JIT: true}, "addrs": {Addresses: true},
	}
	// Their pid and tid files were written by an earlier version of the script.
	stale := []string{"perf-java-faults-01", "perf-java-stacks-01", "perf-java-stacks-02", "perf-vertx-stacks-01"}
	inputs, err := filepath.Glob(testkit.SharedData(t, "perf", "flamegraph", "perf-*.txt"))
	if err != nil {
		t.Fatal(err)
	}
	compared, unterminated := 0, 0
	for _, input := range inputs {
		name := strings.TrimSuffix(filepath.Base(input), ".txt")
		text := perfData(t, "flamegraph", name+".txt")
		terminated := text[:strings.LastIndex(text, "\n\n")+2]
		_, whole := foldText(t, text, ingest.FoldOptions{})
		_, shortened := foldText(t, terminated, ingest.FoldOptions{})
		unterminated += int(whole.Samples - shortened.Samples)
		if whole.MalformedLines > 0 {
			t.Errorf("%s: %+v", name, whole)
		}
		for variant, options := range variants {
			if (options.PID || options.TID) && slices.Contains(stale, name) {
				continue
			}
			expected := "results/" + name + "-collapsed-" + variant + ".txt"
			if variant == "" {
				expected = "results-default/" + name + "-collapsed.txt"
			}
			if got, _ := foldText(t, terminated, options); got != perfData(t, "flamegraph", expected) {
				t.Errorf("output differs from %s", expected)
			}
			compared++
		}
	}
	if compared != 83 || unterminated != 6 {
		t.Errorf("compared %d files and kept %d unterminated samples, want 83 and 6", compared, unterminated)
	}
}

func TestFoldJVMCapture(t *testing.T) {
	text := perfData(t, "jvm-perf-script.txt")
	counted, summary := foldText(t, text, ingest.FoldOptions{Count: true})
	want := map[string]int64{
		"java": 466, "SpillThread": 214, "fetcher_12_of_2": 156, "IPC_Client_(123": 24,
		"GC_Thread#0": 3, "GC_Thread#1": 2, "C1_CompilerThre": 1,
	}
	if got := weightsByRoot(t, counted); !maps.Equal(got, want) || summary.Samples != 866 || summary.MalformedLines != 0 {
		t.Errorf("got %v and %+v, want %v", got, summary, want)
	}
	weighed, _ := foldText(t, text, ingest.FoldOptions{})
	if strings.ReplaceAll(weighed, "fetcher_12_of_2", "fetcher") != perfData(t, "jvm-perf-script-collapsed.txt") {
		t.Error("output differs from the script's by more than the thread name that it shortens")
	}
}

func TestFoldTimeOffTheCPU(t *testing.T) {
	text := perfData(t, "jvm-offcpu-perf-script.txt")
	for _, want := range []struct {
		kind, thread  string
		waits, micros int64
	}{
		{schemas.StackBlocked, "SpillThread", 41, 231_989},
		{schemas.StackPreempted, "SpillThread", 59, 192_830},
		{schemas.StackBlocked, "java", 3, 34_470},
		{schemas.StackPreempted, "java", 140, 216_092},
	} {
		counted, _ := foldText(t, text, ingest.FoldOptions{Kind: want.kind, Count: true})
		timed, _ := foldText(t, text, ingest.FoldOptions{Kind: want.kind})
		waits, nanos := weightsByRoot(t, counted)[want.thread], weightsByRoot(t, timed)[want.thread]
		if waits != want.waits || nanos != want.micros*1000 {
			t.Errorf("got %d waits of %d ns, want %+v", waits, nanos, want)
		}
	}
}

func TestFoldKeepsOneEvent(t *testing.T) {
	const text = "a;b c 1/2 1.0: 5 cycles:u:\n\t1 f (m)\n\nd 3 2.0: 7 faults:\n\t2 g (m)\n\n"
	got, summary := foldText(t, text, ingest.FoldOptions{TID: true})
	if got != "a:b_c-1/2;f 5\n" || summary.Event != "cycles:u" || summary.OtherEvents["faults"] != 1 {
		t.Errorf("first event: %q, %+v", got, summary)
	}
	got, summary = foldText(t, text, ingest.FoldOptions{Event: "faults", PID: true})
	if got != "d-?;g 7\n" || summary.OtherEvents["cycles:u"] != 1 {
		t.Errorf("chosen event: %q, %+v", got, summary)
	}
}

func TestFoldAccountsForEveryLineAcrossChunks(t *testing.T) {
	const repeats = 20_000
	good := strings.Repeat("w 1 1.0: 2 cycles:\r\n\t1 leaf (m)\r\n\t2 root (m)\r\n\r\n   w 1 1.0: 1 faults: 3 lone (m)\n", repeats)
	huge := "w 1 1.0: 2 cycles:\n\t1 " + strings.Repeat("x", 9<<20) + " (m)\n\t2 root (m)\n\n"
	got, summary := foldText(t, good+"damage\n"+good+huge+good+"\nmore damage", ingest.FoldOptions{})
	want := ingest.FoldSummary{
		Event: "cycles", Samples: 3 * repeats, OtherEvents: map[string]int64{"faults": 3 * repeats},
		MalformedLines: 3, FirstMalformedLine: 5*repeats + 1, FirstMalformedReason: "not a frame: expected ADDRESS SYMBOL (MODULE)",
	}
	if got != fmt.Sprintf("w;root;leaf %d\n", 6*repeats) || !reflect.DeepEqual(summary, want) {
		t.Errorf("got %.80q and %+v, want %+v", got, summary, want)
	}
}

func TestFoldFailsWithoutPartialOutput(t *testing.T) {
	var out bytes.Buffer
	truncated := io.MultiReader(strings.NewReader("w 1 cycles:\n\n"), iotest.ErrReader(io.ErrUnexpectedEOF))
	if _, err := ingest.Fold(&out, truncated, ingest.FoldOptions{}); !errors.Is(err, io.ErrUnexpectedEOF) || out.Len() > 0 {
		t.Errorf("got %v and %q", err, out.String())
	}
	if _, err := ingest.Fold(&out, strings.NewReader(""), ingest.FoldOptions{Kind: "idle"}); err == nil {
		t.Error("an unknown kind was accepted")
	}
}

func BenchmarkFold(b *testing.B) {
	unzipped, err := gzip.NewReader(strings.NewReader(perfData(b, "flamegraph", "example-perf-stacks.txt.gz")))
	if err != nil {
		b.Fatal(err)
	}
	example, err := io.ReadAll(unzipped)
	if err != nil {
		b.Fatal(err)
	}
	for name, one := range map[string]string{"jdk17": perfData(b, "jvm-perf-script.txt"), "jdk8": string(example) + "\n"} {
		b.Run(name, func(b *testing.B) {
			_, once := foldText(b, one, ingest.FoldOptions{})
			repeats := 100_000_000 / len(one)
			text := strings.Repeat(one, repeats)
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				if _, summary := foldText(b, text, ingest.FoldOptions{}); summary.Samples != once.Samples*int64(repeats) {
					b.Fatalf("folded %d samples", summary.Samples)
				}
			}
		})
	}
}
