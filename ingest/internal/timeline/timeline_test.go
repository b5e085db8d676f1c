package timeline_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"yarnscope/ingest/internal/parse"
	"yarnscope/ingest/internal/parse/parsetest"
	"yarnscope/ingest/internal/timeline"
	s "yarnscope/schemas"
)

const (
	t0        = 1700000005000
	container = `{"type":"YARN_CONTAINER","id":"container_1700000000000_0042_01_000002","idprefix":9223372036854775805,`
	created   = container + `"info":{"YARN_CONTAINER_ALLOCATED_MEMORY":1024,"YARN_CONTAINER_ALLOCATED_VCORE":2,"YARN_CONTAINER_ALLOCATED_HOST":"n1",` +
		`"YARN_CONTAINER_ALLOCATED_PORT":45454,"YARN_CONTAINER_ALLOCATED_PRIORITY":"20","YARN_CONTAINER_ALLOCATED_HOST_HTTP_ADDRESS":"http://n1:8042"},` +
		`"events":[{"id":"YARN_CONTAINER_CREATED","timestamp":1700000005000,"info":{}},{"id":"YARN_RM_CONTAINER_CREATED","timestamp":1700000004999}]}`
	measured = container + `"metrics":[{"id":"MEMORY","values":{"1700000005002":200,"1700000005001":100}},{"id":"CPU","values":{"1700000005001":87,"1700000005003":-1}}]}`
	finished = container + `"info":{"YARN_CONTAINER_EXIT_STATUS":-104,"YARN_CONTAINER_DIAGNOSTICS_INFO":"a \"b\" {c\n"},"events":[{"id":"YARN_CONTAINER_FINISHED","timestamp":1700000005009}]}`
	unset    = container + `"info":{"YARN_CONTAINER_EXIT_STATUS":-1000,"YARN_CONTAINER_DIAGNOSTICS_INFO":""}}`
	attempt  = `{"id":"appattempt_1700000000000_0042_000001","type":"YARN_APPLICATION_ATTEMPT","info":{"YARN_APPLICATION_ATTEMPT_MASTER_CONTAINER":"container_1700000000000_0042_01_000002"},` +
		`"events":[{"id":"YARN_APPLICATION_ATTEMPT_REGISTERED","timestamp":1700000005004}]}`
	application = `{"type":"YARN_APPLICATION","id":"application_1700000000000_0042","info":{"YARN_APPLICATION_NAME":"etl","YARN_APPLICATION_TYPE":"N/A",` +
		`"YARN_APPLICATION_TAGS":["timeline_flow_name_tag:etl","a"],"YARN_APPLICATION_STATE":"FINISHED","YARN_APPLICATION_FINAL_STATUS":"FAILED"},` +
		`"events":[{"id":"YARN_APPLICATION_FINISHED","timestamp":1700000005010}],"metrics":[{"id":"YARN_APPLICATION_MEMORY","values":{"1700000005010":9007199254740993}}]}`
	foreign = `{"type":"MAPREDUCE_TASK","id":"task_1"}`
)

var (
	id       = s.ContainerID{Application: s.ApplicationID{ClusterTime: 1700000000000, Sequence: 42}, Attempt: 1, Number: 2}
	entities = []string{created, measured, finished, unset, attempt, application, foreign}
	lines    = strings.Join(entities, "\n") + "\n"
	array    = "[" + strings.Join(entities, ",") + "]"
)

func pretty(text, indent string) string {
	var out bytes.Buffer
	if err := json.Indent(&out, []byte(text), "", indent); err != nil {
		panic(err)
	}
	return out.String()
}

func expectEverything(t *testing.T, got *s.Batch) {
	t.Helper()
	number := func(a s.Attribute, n int64) s.Fact { return parsetest.Number(id, a, s.Stated, n) }
	text := func(a s.Attribute, v string) s.Fact { return parsetest.Text(id, a, s.Stated, v) }
	parsetest.Equal(t, got.Facts, []s.Fact{
		number(s.ContainerMemoryMB, 1024), number(s.ContainerVCores, 2), text(s.ContainerHost, "n1"), number(s.ContainerNodePort, 45454),
		number(s.ContainerPriority, 20), text(s.ContainerNodeHTTPAddress, "n1:8042"), number(s.ContainerCreatedAt, t0), number(s.ContainerAllocatedAt, t0-1),
		parsetest.Number(id, s.ContainerExitStatus, s.Final, -104), text(s.ContainerDiagnostics, `a "b" {c`), number(s.ContainerFinishedAt, t0+9),
		number(s.AttemptMaster, 2), number(s.AttemptRegisteredAt, t0+4), number(s.AppRunningAt, t0+4), number(s.AppState, int64(s.StateRunning)),
		text(s.AppName, "etl"), text(s.AppTags, "a,timeline_flow_name_tag:etl"), number(s.AppState, int64(s.StateFinished)), text(s.AppFinalStatus, "FAILED"),
		parsetest.Number(id, s.AppFinishedAt, s.Final, t0+10), parsetest.Number(id, s.AppEndedAt, s.Inferred, t0+10), number(s.AppRMMemorySeconds, 9007199254740993),
	})
	parsetest.Equal(t, got.Usage, []s.Usage{
		{Container: id, At: t0 + 1, UsedBytes: 100, VirtualBytes: s.Absent, CPUMilliPercent: 87_000},
		{Container: id, At: t0 + 2, UsedBytes: 200, VirtualBytes: s.Absent, CPUMilliPercent: s.Absent},
	})
}

func check(t *testing.T, file string, rejects int) {
	t.Helper()
	got, _ := parsetest.Whole(t, timeline.Format, parse.Origin{}, []byte(file))
	expectEverything(t, got)
	if len(got.Rejects) != rejects {
		t.Errorf("want %d rejects, got %.300v", rejects, got.Rejects)
	}
	for seed := range uint64(8) {
		parsetest.AnyCutting(t, timeline.Format, parse.Origin{}, []byte(file), seed, 2+len(file)>>seed)
	}
}

func TestFramings(t *testing.T) {
	for name, file := range map[string]string{
		"lines":              lines,
		"blank lines":        "\ufeff" + strings.Join(entities, "\r\n\r\n"),
		"array":              array,
		"wrapped":            `{"entities":` + array + "}",
		"wrapped late":       `{"other":1,"entities":` + array + "}",
		"pretty":             pretty(`{"entities":`+array+"}", "  "),
		"pretty, unindented": pretty(array, ""),
	} {
		t.Run(name, func(t *testing.T) {
			check(t, file, 0)
			if !timeline.Detect([]byte(file), "any") {
				t.Error("not detected")
			}
		})
	}
}

func TestOneDamagedRecordIsOneReject(t *testing.T) {
	for end := 1; end < len(created); end += 3 {
		check(t, created[:end]+"\n"+lines, 1)
	}
	lostQuote := strings.Replace(created, `"n1",`, `"n1,`, 1)
	for name, file := range map[string]string{
		"cut at the end":     lines + created[:90],
		"lost start":         created[30:] + "\n" + lines,
		"bad id":             strings.Replace(created, "_0042_", "_x_", 1) + lines,
		"bad time":           container + `"events":[{"id":"YARN_CONTAINER_CREATED","timestamp":"soon"}]}` + lines,
		"impossible size":    container + `"info":{"YARN_CONTAINER_ALLOCATED_MEMORY":-5}}` + lines,
		"lost quote":         "[" + lostQuote + "," + array[1:],
		"lost quote, pretty": strings.Replace(pretty("["+created+","+array[1:], " "), `"n1",`, `"n1,`, 1),
		"too long":           container + `"x":"` + strings.Repeat("-", parse.MaxRecord) + `","events":[{"id":"a"}]}` + "\n" + lines,
	} {
		t.Run(name, func(t *testing.T) { check(t, file, 1) })
	}
}

func TestAnArrayStreams(t *testing.T) {
	partial := `{"entities":[` + created + "," + measured[:20]
	if consumed := timeline.New(parse.Origin{}, parse.Context{}).Parse([]byte(partial), 0, parse.More, new(s.Batch)); consumed != len(partial)-20 {
		t.Errorf("consumed %d of %d bytes", consumed, len(partial))
	}
}

func TestParseEntity(t *testing.T) {
	var got s.Batch
	for _, entity := range entities {
		timeline.ParseEntity([]byte(strings.Replace(entity, "{", "{"+strings.Repeat(" ", parse.MaxRecord), 1)), parse.Origin{}, &got)
	}
	expectEverything(t, &got)
}

func TestAnUndefinedFinalStatusYields(t *testing.T) {
	var got s.Batch
	timeline.ParseEntity([]byte(`{"type":"YARN_APPLICATION","id":"application_1700000000000_0042","info":{"YARN_APPLICATION_FINAL_STATUS":"UNDEFINED"}}`), parse.Origin{}, &got)
	parsetest.Equal(t, got.Facts, []s.Fact{parsetest.Text(id, s.AppFinalStatus, s.Inferred, "UNDEFINED")})
}

func TestRacingWritersLeaveFragments(t *testing.T) {
	check(t, strings.Join(entities, "\n}}\n"), 0)
}

func TestAKillAfterTheEndSaysNothing(t *testing.T) {
	const kill, finish = `{"id":"YARN_CONTAINER_KILLED","timestamp":1700000005005}`, `{"id":"YARN_CONTAINER_FINISHED","timestamp":170000000500`
	for events, want := range map[string]s.Trust{kill: s.Inferred, kill + "," + finish + "9}": s.Final, kill + "," + finish + "1}": 0} {
		var batch s.Batch
		timeline.ParseEntity([]byte(container+`"info":{"YARN_CONTAINER_EXIT_STATUS":-105},"events":[`+events+"]}"), parse.Origin{}, &batch)
		var got s.Trust
		for _, fact := range batch.Facts {
			if fact.Attribute == s.ContainerExitStatus {
				got = fact.Trust
			}
		}
		if got != want {
			t.Errorf("%s: the exit status has trust %d, want %d", events, got, want)
		}
	}
}

func BenchmarkParse(b *testing.B) {
	file := []byte(strings.Repeat(created+"\n"+measured+"\n"+finished+"\n", 500))
	parser := timeline.New(parse.Origin{}, parse.Context{})
	var batch s.Batch
	b.SetBytes(int64(len(file)))
	for b.Loop() {
		batch.Reset()
		if parser.Parse(file, 0, parse.End, &batch); len(batch.Usage) != 1000 {
			b.Fatal("misread")
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, entity := range append(entities, pretty(`{"entities":[`+measured+"]}", " ")) {
		f.Add([]byte(entity))
	}
	f.Fuzz(func(t *testing.T, file []byte) { parsetest.AnyCutting(t, timeline.Format, parse.Origin{}, file, 1, 64) })
}
