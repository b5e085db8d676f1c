package integration_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"yarnscope/internal/query"
	"yarnscope/internal/testkit/lakes"
)

const recording = "testdata/recording"

// expectMemoryKill holds for the standard workload, recorded or live.
func expectMemoryKill(t *testing.T, db *query.DB) {
	t.Helper()
	lakes.Expect(t, db, `
		SELECT a.name, exit_status, exit_reason, c.diagnostics LIKE '%beyond the ''PHYSICAL'' memory limit%', peak_used_mb > memory_mb,
			(SELECT count(*) > 1 AND arg_max(used_mb, sampled_at) > c.memory_mb FROM container_usage u
			 WHERE u.container_id = c.container_id AND used_mb > 0)
		FROM containers c JOIN applications a USING (application_id) WHERE outcome = 'memory_killed'`,
		"memory-hog|-104|KILLED_EXCEEDED_PMEM|true|true|true")
}

// latestOpportunistic returns the six figures as one source last gave them.
func latestOpportunistic(t *testing.T, db *query.DB, source string) []string {
	t.Helper()
	return lakes.Rows(t, db, `SELECT allocated_now, total_allocated, total_released, node_local, rack_local, off_switch
		FROM opportunistic WHERE source = ? ORDER BY sampled_at DESC LIMIT 1`, source)
}

// expectLaunchedContainers compares a lake of timeline entities with one that has the logs.
func expectLaunchedContainers(t *testing.T, timeline, logs *query.DB) {
	t.Helper()
	const columns = `SELECT container_id, host, memory_mb, vcores, finished_at IS NOT NULL FROM containers`
	launched := lakes.Rows(t, logs, columns+` WHERE started_at IS NOT NULL ORDER BY 1`)
	if len(launched) < 30 {
		t.Fatalf("the logs give only %d launched containers", len(launched))
	}
	known := lakes.Rows(t, timeline, columns+` WHERE created_at IS NOT NULL`)
	for _, container := range launched {
		if !slices.Contains(known, container) {
			t.Errorf("the timeline lacks %s", container)
		}
	}
}

func TestRecording(t *testing.T) {
	whole := lakes.Import(t, recording)
	db := lakes.Open(t, whole)
	timeline := lakes.Open(t, lakes.Import(t, recording+"/timeline"))
	lakes.Expect(t, db, `FROM rejects`)

	t.Run("recovery changes no total and no diagnostics", func(t *testing.T) {
		for _, db := range []*query.DB{db, timeline} {
			lakes.Expect(t, db, `SELECT count(*), count(*) FILTER (complete AND abs(memory_mb_seconds / rm_memory_mb_seconds - 1) < 0.005),
				count(*) FILTER (diagnostics LIKE '%recovered%') FROM applications`, "10|10|0")
		}
	})
	t.Run("opportunistic containers are as the bean counts them", func(t *testing.T) {
		for _, source := range []string{"events", "jmx"} {
			if got := latestOpportunistic(t, db, source); !slices.Equal(got, []string{"0|6|6|2|1|3"}) {
				t.Errorf("%s: %q", source, got)
			}
		}
	})
	t.Run("the nodes alone know execution types", func(t *testing.T) {
		const types = `SELECT container_id, execution_type FROM containers WHERE started_at IS NOT NULL ORDER BY 1`
		nodes := lakes.Open(t, lakes.Import(t, recording+"/logs/worker-1", recording+"/logs/worker-2"))
		lakes.Expect(t, nodes, types, lakes.Rows(t, db, types)...)
	})
	t.Run("the memory kill is explained", func(t *testing.T) { expectMemoryKill(t, db) })
	t.Run("the timeline gives every launched container", func(t *testing.T) {
		expectLaunchedContainers(t, timeline, lakes.Open(t, lakes.Import(t, recording+"/logs")))
	})
	t.Run("a master that succeeds is not taken for killed", func(t *testing.T) {
		for _, db := range []*query.DB{db, timeline} {
			lakes.Expect(t, db, `SELECT exit_status, outcome, c.diagnostics FROM containers c JOIN applications USING (application_id)
				WHERE is_am AND name = 'adhoc-query'`, "0|succeeded|")
		}
	})
	t.Run("order and repeats change nothing", func(t *testing.T) {
		settings := lakes.Settings(t)
		for _, part := range []string{"/jmx", "/timeline", "/logs", ""} {
			lakes.ImportWith(t, settings, recording+part)
		}
		lakes.ExpectSame(t, settings.Data, whole)
	})
}

func writeInput(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestOpportunisticCountersRunOnAcrossResets(t *testing.T) {
	dir := t.TempDir()
	for name, reading := range map[string][2]string{ // the process's start (0: not given), and its count
		"1700000100.json": {"0", "5"},
		"1700000200.json": {"0", "8"},
		"1700000300.json": {"0", "2"}, // only the fall shows this reset
		"1700000400.json": {"2", "3"},
		"1700000500.json": {"3", "4"}, // and only the new process this one
	} {
		writeInput(t, dir, name, `{"beans":[{"name":"java.lang:type=Runtime","StartTime":`+reading[0]+`},
			{"name":"Hadoop:service=ResourceManager,name=OpportunisticSchedulerMetrics","tag.Hostname":"rm1",
			"AllocatedOContainers":1,"AggregateOContainersAllocated":`+reading[1]+`}]}`)
	}
	lakes.Expect(t, lakes.Open(t, lakes.Import(t, dir)), `SELECT host, allocated_now, total_allocated FROM opportunistic ORDER BY sampled_at`,
		"rm1|1|5", "rm1|1|8", "rm1|1|10", "rm1|1|11", "rm1|1|15")
}

func TestHistoriesJoinTheLake(t *testing.T) {
	history := func(attempt, memory string) string {
		series, _ := json.Marshal(`{"CPUMEM":[[1700000001000,0.5],[1700000009000,1]]}`)
		return strings.NewReplacer("ATTEMPT", attempt, "MEMORY", memory, "SERIES", string(series)).Replace(
			`{"app.type":"MXNET","board.info":"-","worker.memory":"MEMORY","output.path":["/m"],"timestamp.list":["1700000005000"],
			"container_1700000000000_0007_ATTEMPT_000002":{"container.address":"n1:8042","container.role":"worker","container.status":"SUCCEEDED",
			"container.start.time":"Tue Nov 14 22:13:20 UTC 2023","container.finish.time":"Tue Nov 14 22:13:30 UTC 2023",
			"container.cpu.metrics":SERIES,"container.cpu.statistics":"{\"CPUMEM\":[0.75,1]}"},
			"container_1700000000000_0007_ATTEMPT_000003":{"container.role":"worker","container.status":"RUNNING",
			"container.start.time":"Tue Nov 14 22:13:20 UTC 2023","container.finish.time":"N/A"}}`)
	}
	dir := t.TempDir()
	inputs := []string{
		writeInput(t, dir, "first", history("01", "10.00")),
		writeInput(t, dir, "second", history("02", "1.25")),
		writeInput(t, dir, "yarn.thist", `{"type":"YARN_CONTAINER","id":"container_1700000000000_0007_02_000002","info":{"YARN_CONTAINER_ALLOCATED_MEMORY":1024}}`),
	}
	together := lakes.Import(t, inputs...)
	db := lakes.Open(t, together)
	lakes.Expect(t, db, `SELECT attempt, framework, worker_memory_mb, saved_models[1].path FROM ml_jobs`, "2|MXNET|1280|/m/interResult_2023_11_14_22_13_25")
	lakes.Expect(t, db, `SELECT m.attempt, requested_mb, over_requested, memory_mb, usage_samples, outcome, epoch(held_until - held_from)::INT
		FROM ml_containers m JOIN containers USING (container_id) ORDER BY container_id`,
		"1|10240|true|10240|2|succeeded|10", "1|10240||10240|0||", "2|1280|false|1024|2|succeeded|10", "2|1280||1280|0||")
	lakes.Expect(t, db, `FROM open_applications`)

	backwards := lakes.Settings(t)
	for _, input := range slices.Backward(inputs) {
		lakes.ImportWith(t, backwards, input)
	}
	lakes.ExpectSame(t, backwards.Data, together)
}
