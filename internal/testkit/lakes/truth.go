package lakes

import (
	"fmt"
	"path/filepath"
	"testing"

	"yarnscope/internal/simulate"
	"yarnscope/internal/views"
)

// What is compared with each of the simulator's true answers. The truth leaves
// an abandoned application's end empty, where the view gives when it was dropped.
var truthColumns = []struct{ table, ours, theirs string }{
	{
		"applications",
		`application_id, state, final_status, epoch_ms(submitted_at), CASE WHEN state <> 'ABANDONED' THEN epoch_ms(finished_at) END,
		user_name, queue, name, pipeline_id, run_id, attempt_count, container_count, peak_allocated_mb, memory_mb_seconds, vcore_seconds`,
		`application_id, state, final_status, submitted_at, finished_at,
		user_name, queue, name, pipeline_id, run_id, attempt_count, container_count, peak_allocated_mb, memory_mb_seconds, vcore_seconds`,
	},
	{
		"containers",
		`container_id, application_id, is_am, host, memory_mb, vcores, execution_type, epoch_ms(held_from), epoch_ms(held_until),
		exit_status, outcome, usage_samples, peak_used_mb`,
		`container_id, application_id, is_am, host, memory_mb, vcores, execution_type, held_from, held_until,
		exit_status, outcome, usage_samples, peak_used_mb::DOUBLE`,
	},
	{
		"skylines",
		`application_id, pipeline_id, run_id, epoch_ms(starts_at), epoch_ms(ends_at), memory_mb, vcores, container_count`,
		`application_id, pipeline_id, run_id, starts_at, ends_at, memory_mb, vcores, container_count`,
	},
}

// Truth returns SQL for one of a simulation's true tables, with every value as text.
func Truth(simulated, table string) string {
	return "read_csv(" + views.Quote(filepath.Join(simulated, simulate.TruthDir, table+".csv")) + ", all_varchar = true, header = true)"
}

// ExpectTruth fails the test unless a lake built from every source of a
// simulation has exactly its true applications, containers and skylines.
func ExpectTruth(t testing.TB, dir, simulated string) {
	t.Helper()
	db := Open(t, dir)
	for _, c := range truthColumns {
		if len(Rows(t, db, "FROM "+c.table+" LIMIT 1")) == 0 {
			t.Errorf("%s is empty", c.table)
		}
		Expect(t, db, fmt.Sprintf(`
			WITH ours AS (SELECT COLUMNS(*)::VARCHAR FROM (SELECT %s FROM %s)), truth AS (SELECT COLUMNS(*)::VARCHAR FROM (SELECT %s FROM %s))
			SELECT *, 'ours' FROM (FROM ours EXCEPT ALL FROM truth) UNION ALL SELECT *, 'true' FROM (FROM truth EXCEPT ALL FROM ours) ORDER BY 1`,
			c.ours, c.table, c.theirs, Truth(simulated, c.table)))
	}
}
