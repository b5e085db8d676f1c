package ingest_test

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"yarnscope/ingest"
	"yarnscope/internal/testkit"
	"yarnscope/schemas"
)

type imported struct {
	schemas.Batch
	ingest.Summary
	zones []ingest.ZoneChoice
}

func importAll(t *testing.T, options ingest.ImportOptions, paths ...string) *imported {
	t.Helper()
	scanned, err := ingest.Scan(t.Context(), paths, options)
	if err != nil {
		t.Fatal(err)
	}
	got := &imported{zones: scanned.Zones()}
	var done int64
	got.Summary, err = scanned.Read(t.Context(), func(b *schemas.Batch) error {
		b.RejectInvalid()
		b.Route([]*schemas.Batch{&got.Batch})
		return nil
	}, func(bytesDone int64) { done = bytesDone })
	if err != nil || done != scanned.Size() {
		t.Fatalf("read %d of %d bytes: %v", done, scanned.Size(), err)
	}
	return got
}

func TestImportRealLogs(t *testing.T) {
	root := testkit.SharedData(t, "yarn")
	got := importAll(t, ingest.ImportOptions{}, root)
	if len(got.Rejects) > 0 || len(got.Failed) > 0 || !maps.Equal(got.Files, map[string]int{"yarn-log": 9, "timeline": 1}) {
		t.Errorf("%+v\nrejects: %.400v", got.Summary, got.Rejects)
	}
	var zones []string
	for _, choice := range got.zones {
		zones = append(zones, fmt.Sprint(filepath.Base(choice.Folder), " ", choice.Zone, " ", choice.Inferred))
	}
	if got, want := strings.Join(zones, ", "), "2.10.0 UTC true, 2.6.5 UTC true, 2.8.5 -04:00 true, 3.2.1 +08:00 true, 3.3.1 +07:00 true"; got != want {
		t.Errorf("zones: %s\nwant:  %s", got, want)
	}

	states, statuses, containers := map[string]int64{}, map[string]string{}, map[string]int{}
	allocated := map[schemas.ContainerID]bool{}
	for _, fact := range got.Facts {
		switch id := fact.Subject.Application.String(); {
		case fact.Attribute == schemas.AppState:
			states[id] = max(states[id], fact.Number)
		case fact.Attribute == schemas.AppFinalStatus:
			statuses[id] = fact.Text
		case fact.Attribute == schemas.ContainerAllocatedAt && !allocated[fact.Subject]:
			allocated[fact.Subject] = true
			containers[id]++
		}
	}
	table, err := os.ReadFile(filepath.Join(root, "expected.csv"))
	if err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(bytes.NewReader(table)).ReadAll()
	if err != nil || len(rows) != 1+55 {
		t.Fatalf("%d rows: %v", len(rows), err)
	}
	for _, row := range rows[1:] {
		id := row[1]
		if got := [3]string{schemas.State(states[id]).String(), statuses[id], strconv.Itoa(containers[id])}; got != [3]string{row[2], row[3], row[5]} {
			t.Errorf("got %v, want %v", got, row)
		}
	}
}

func TestImportEstimatorLogs(t *testing.T) {
	root := testkit.SharedData(t, "estimator", "trace")
	if got := importAll(t, ingest.ImportOptions{}, filepath.Join(root, "rmLog.txt")); got.Rejected > 0 || !got.zones[0].Inferred {
		t.Errorf("zones %v, rejects %v", got.zones, got.Rejects)
	}
	// Every line of these files has a shortened id, so all but the title are damaged.
	for n := 1; n <= 9; n++ {
		path := filepath.Join(root, fmt.Sprintf("invalidLog%d.txt", n))
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if got := importAll(t, ingest.ImportOptions{}, path); len(got.Rejects) != bytes.Count(text, []byte("String1=")) || len(got.Facts) > 0 {
			t.Errorf("%s: %d rejects and %d facts", path, len(got.Rejects), len(got.Facts))
		}
	}
}

var importEpoch = time.Date(2023, time.October, 20, 12, 0, 0, 0, time.UTC)

func importLine(at time.Time, record string) string {
	return at.Format("2006-01-02 15:04:05,000") + " INFO resourcemanager." + record + "\n"
}

// acquisitions is a log with one fact a second.
func acquisitions(from time.Time, n int) string {
	var log strings.Builder
	for i := range n {
		log.WriteString(importLine(from.Add(time.Duration(i)*time.Second),
			fmt.Sprintf("RMContainerImpl: container_1600000000000_0001_01_%06d Container Transitioned from ALLOCATED to ACQUIRED", i+1)))
	}
	return log.String()
}

func summaryLine(zone *time.Location, finished time.Time, lag time.Duration) string {
	return importLine(finished.Add(lag).In(zone),
		fmt.Sprintf("RMAppManager$ApplicationSummary: appId=application_1600000000000_0001,state=FAILED,finishTime=%d,finalStatus=FAILED", finished.UnixMilli()))
}

func importFolder(t testing.TB, files map[string]string) string {
	t.Helper()
	root := t.TempDir()
	for name, content := range files {
		path := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o750), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func gzipText(t *testing.T, text string) string {
	t.Helper()
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	if _, err := io.WriteString(w, text); errors.Join(err, w.Close()) != nil {
		t.Fatal("cannot compress")
	}
	return out.String()
}

func TestImportInfersZones(t *testing.T) {
	india, fallback := time.FixedZone("", 5*3600+1800), time.FixedZone("fallback", 60)
	paris, err := time.LoadLocation("Europe/Paris")
	if err != nil {
		t.Fatal(err)
	}
	const day = 24 * time.Hour
	fresh := func(zone *time.Location, after time.Duration) string {
		return summaryLine(zone, importEpoch.Add(after), 6*time.Second)
	}
	// Repeats that come whole hours late look just like another zone.
	recovery := summaryLine(india, importEpoch.Add(-time.Hour), 4*time.Hour) + summaryLine(india, importEpoch.Add(time.Hour), 2*time.Hour)
	none := acquisitions(importEpoch, 1)
	for want, files := range map[string]map[string]string{
		"a +05:30 true, b +05:30 true":                {"a/rm.1": fresh(india, 0), "a/rm": recovery, "a/repeat": summaryLine(india, importEpoch, time.Hour), "b/nm": none},
		"a Europe/Paris true":                         {"a/rm": fresh(paris, 0) + fresh(paris, 20*day)},
		"a fallback false":                            {"a/rm": recovery},
		"a +05:30 true, b UTC true, c fallback false": {"a/rm": fresh(india, 0), "b/rm": fresh(time.UTC, 0), "c/nm": none},
	} {
		var got []string
		for _, choice := range importAll(t, ingest.ImportOptions{FallbackZone: fallback}, importFolder(t, files)).zones {
			got = append(got, fmt.Sprint(filepath.Base(choice.Folder), " ", choice.Zone, " ", choice.Inferred))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}

	mixed := importFolder(t, map[string]string{"one": fresh(india, 0), "other": fresh(time.UTC, day)})
	if _, err := ingest.Scan(t.Context(), []string{mixed}, ingest.ImportOptions{}); err == nil || !strings.Contains(err.Error(), "--timezone") {
		t.Errorf("two clusters in one folder: %v", err)
	}
	if got := importAll(t, ingest.ImportOptions{Zone: paris}, mixed).zones[0]; got.Zone != paris || got.Inferred {
		t.Errorf("given zone: %+v", got)
	}
	piped := importAll(t, ingest.ImportOptions{Stdin: strings.NewReader(gzipText(t, fresh(india, 0)))}, "-")
	if piped.zones[0].Zone.String() != "+05:30" || piped.Recognised != 1 {
		t.Errorf("standard input: %v %+v", piped.zones, piped.Summary)
	}
}

func TestImportFindsFilesAndCarriesOn(t *testing.T) {
	log := acquisitions(importEpoch, 2000)
	packed := gzipText(t, log)
	encoder, err := zstd.NewWriter(nil)
	if err != nil {
		t.Fatal(err)
	}
	root := importFolder(t, map[string]string{
		"plain": log, "deep/packed": packed, "deep/zstd": string(encoder.EncodeAll([]byte(log), nil)), "cut.gz": packed[:len(packed)*3/4],
		"notes.txt": "hello", "copy.tmp": log, ".plain.crc": log, "lake/lake.json": "{}", "lake/rm.log": log,
	})
	if err := os.Symlink(root, filepath.Join(root, "loop")); err != nil {
		t.Fatal(err)
	}
	got := importAll(t, ingest.ImportOptions{Host: "reader"}, root, filepath.Join(root, "pl*"))
	if got.Files["yarn-log"] != 4 || len(got.Sources) != 4 || len(got.Unrecognised) != 1 || got.Rejected > 0 || got.Recognised <= 6000 || got.Recognised >= 8000 {
		t.Errorf("%+v\n%+v", got.Summary, got.Sources)
	}
	if len(got.Failed) != 1 || !strings.Contains(got.Failed[0].Error(), "cut.gz: cut off") || got.Sources[0].Problem == "" {
		t.Errorf("failed: %v", got.Failed)
	}
	if _, err := ingest.Scan(t.Context(), []string{filepath.Join(root, "absent")}, ingest.ImportOptions{}); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("missing path: %v", err)
	}
}

func TestImportMergesByTime(t *testing.T) {
	const perFile = 20_000 // about 3 MB
	entity := func(n int, at time.Time) string {
		return fmt.Sprintf(`{"type":"YARN_CONTAINER","id":"container_1600000000000_0002_01_%06d","events":[{"id":"YARN_CONTAINER_CREATED","timestamp":%d}]}`, n, at.UnixMilli())
	}
	const tree = "timeline/entities/cluster/ann/flow/1/1/application_1600000000000_0002/YARN_CONTAINER/"
	middle := importEpoch.Add(perFile * time.Second)
	root := importFolder(t, map[string]string{
		"rm.log": acquisitions(middle, perFile), "rm.log.1": acquisitions(importEpoch, perFile), "other.log": acquisitions(importEpoch, 2*perFile),
		tree + "a.thist": entity(1, middle), tree + "b.thist": entity(2, middle.Add(time.Minute)),
	})
	got := importAll(t, ingest.ImportOptions{}, root)
	var latest int64
	for i, fact := range got.Facts {
		const oneChunk = perFile / 2 * 1000
		if latest = max(latest, fact.Number); latest-fact.Number > oneChunk {
			t.Fatalf("fact %d comes %d ms late", i, latest-fact.Number)
		}
	}
	if len(got.Facts) != 4*perFile+2 || len(got.Sources) != 4 || got.Sources[3].Name != filepath.Join(root, "timeline") {
		t.Errorf("%d facts, sources %+v", len(got.Facts), got.Sources)
	}
}

func TestImportManyLogsWithFewDescriptors(t *testing.T) {
	const logs, perLog = 200, 2000
	log := acquisitions(importEpoch, perLog)
	forms := [2]string{log, gzipText(t, log)}
	files := map[string]string{}
	for i := range logs {
		files[strconv.Itoa(i)] = forms[i%2]
	}
	scanned, err := ingest.Scan(t.Context(), []string{importFolder(t, files)}, ingest.ImportOptions{Zone: time.UTC})
	if err != nil {
		t.Fatal(err)
	}
	facts, mostOpen := 0, 0
	summary, err := scanned.Read(t.Context(), func(b *schemas.Batch) error {
		open, err := os.ReadDir("/dev/fd")
		facts, mostOpen = facts+len(b.Facts), max(mostOpen, len(open))
		return err
	}, nil)
	if err != nil || facts != logs*perLog || mostOpen > 95 || summary.Rejected > 0 {
		t.Errorf("%d facts, %d descriptors, %+v: %v", facts, mostOpen, summary, err)
	}
}

func TestImportStopsOnErrorOrCancellation(t *testing.T) {
	root := importFolder(t, map[string]string{"rm.log": acquisitions(importEpoch, 30_000)})
	for _, want := range []error{io.ErrShortWrite, context.Canceled} {
		ctx, cancel := context.WithCancel(t.Context())
		scanned, err := ingest.Scan(ctx, []string{root}, ingest.ImportOptions{})
		if err != nil {
			t.Fatal(err)
		}
		calls := 0
		_, err = scanned.Read(ctx, func(*schemas.Batch) error {
			if calls++; errors.Is(want, context.Canceled) {
				cancel()
				return nil
			}
			return want
		}, nil)
		if cancel(); !errors.Is(err, want) || calls != 1 {
			t.Errorf("after %d batches: %v, want %v", calls, err, want)
		}
	}
}

func BenchmarkImportRealLog(b *testing.B) {
	log, err := os.ReadFile(testkit.SharedData(b, "yarn", "2.10.0", "resourcemanager.log"))
	if err != nil {
		b.Fatal(err)
	}
	const copies = 50
	root := importFolder(b, map[string]string{"rm.log": strings.Repeat(string(log), copies)})
	b.SetBytes(int64(copies * len(log)))
	for b.Loop() {
		scanned, err := ingest.Scan(b.Context(), []string{root}, ingest.ImportOptions{})
		if err != nil {
			b.Fatal(err)
		}
		summary, err := scanned.Read(b.Context(), func(*schemas.Batch) error { return nil }, nil)
		if err != nil || summary.Recognised == 0 || summary.Rejected > 0 {
			b.Fatalf("%+v: %v", summary, err)
		}
	}
}
