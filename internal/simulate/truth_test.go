package simulate

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"
)

// crowded keeps small nodes full and failing, and is cut while it runs.
func crowded(seed uint64) Config {
	c := small()
	c.Seed, c.Drain, c.Sources = seed, false, Sources{RMLog: true}
	c.NodeMemoryMB, c.NodeVCores, c.AdHocRate, c.FailureRate = 16<<10, 8, 100, 0.2
	c.LostNodes, c.Recoveries = 3, 2
	return c
}

func TestNoNodeHoldsMoreThanItsCapacity(t *testing.T) {
	for seed := range uint64(8) {
		c := crowded(seed)
		c.Drain = true
		var fullest int64
		for host, containers := range groupBy(readTruth(t, write(t, c), "containers"), "host") {
			memoryChange, vcoreChange := map[int64]int64{}, map[int64]int64{}
			for _, r := range containers {
				from, until := r.number("held_from"), r.number("held_until")
				if until < from {
					t.Fatalf("seed %d: %s has no end after a drain", seed, r.text("container_id"))
				}
				memoryChange[from] += r.number("memory_mb")
				memoryChange[until] -= r.number("memory_mb")
				vcoreChange[from] += r.number("vcores")
				vcoreChange[until] -= r.number("vcores")
			}
			var memory, vcores int64
			for _, at := range slices.Sorted(maps.Keys(memoryChange)) {
				memory, vcores = memory+memoryChange[at], vcores+vcoreChange[at]
				if fullest = max(fullest, memory); memory > int64(c.NodeMemoryMB) || vcores > int64(c.NodeVCores) {
					t.Fatalf("seed %d: %s holds %d MB and %d vcores at %d", seed, host, memory, vcores, at)
				}
			}
		}
		if fullest != int64(c.NodeMemoryMB) {
			t.Errorf("seed %d: no node was ever full", seed)
		}
	}
}

func TestTruthAgreesWithItselfAndWithTheSummaries(t *testing.T) {
	summaryLine := regexp.MustCompile(`appId=(\w+),.*,memorySeconds=(\d+),`)
	for seed := range uint64(8) {
		dir := write(t, crowded(seed))
		skylines := groupBy(readTruth(t, dir, "skylines"), "application_id")
		containers := groupBy(readTruth(t, dir, "containers"), "application_id")
		apps := groupBy(readTruth(t, dir, "applications"), "application_id")
		for id, rows := range apps {
			app, count := rows[0], int64(len(containers[id]))
			var area, peak int64
			for _, step := range skylines[id] {
				area += step.number("memory_mb") * (step.number("ends_at") - step.number("starts_at"))
				peak = max(peak, step.number("memory_mb"))
			}
			// Each container's total is rounded down by less than one.
			rounding := area - 1000*app.number("memory_mb_seconds")
			if len(rows) != 1 || rounding < 0 || rounding > 999*count || peak != app.number("peak_allocated_mb") || count != app.number("container_count") {
				t.Fatalf("seed %d: %v has area %d, peak %d, %d containers", seed, app.cells, area, peak, count)
			}
		}
		summaries, seen := summaryLine.FindAllStringSubmatch(readAll(t, dir, RMDir), -1), map[string]bool{}
		for _, match := range summaries {
			seen[match[1]] = true
			if want := strconv.FormatInt(apps[match[1]][0].number("memory_mb_seconds"), 10); match[2] != want {
				t.Fatalf("seed %d: the summary of %s says %s, the truth %s", seed, match[1], match[2], want)
			}
		}
		if len(summaries) == len(seen) || len(seen) == len(apps) {
			t.Errorf("seed %d: %d summaries of %d among %d applications: want some repeated and some missing", seed, len(summaries), len(seen), len(apps))
		}
	}
}

func TestPlantsStandOut(t *testing.T) {
	for seed := range uint64(20) {
		c := Default()
		c.Seed, c.Plants = seed, AllPlants()
		c.Sources = Sources{NMLogs: seed == 0, UsageInNMLogs: true, UsageInterval: 10 * time.Minute}
		dir := write(t, c)
		apps, containers := readTruth(t, dir, "applications"), readTruth(t, dir, "containers")
		plants := readTruth(t, dir, "plants")
		if len(plants) != 9 {
			t.Fatalf("seed %d: %d plants", seed, len(plants))
		}
		for _, plant := range plants {
			subject := plant.text("subject")
			got := subject
			switch plant.text("kind") {
			case "slow_run":
				checkSlowRun(t, groupBy(apps, "pipeline_id")[subject], plant)
			case "bad_node":
				got = highestMean(groupBy(containers, "host"), failedShare)
			case "starved_queue":
				held := groupBy(containers, "application_id")
				got = highestMean(groupBy(apps, "queue"), func(app row) float64 { return queueWait(app, held) })
			case "wasteful_pipeline":
				if c.Sources.NMLogs {
					held := groupBy(containers, "application_id")
					got = highestMean(groupBy(apps, "pipeline_id"), func(app row) float64 { return idleMemory(app, held) })
				}
			}
			if got != subject {
				t.Errorf("seed %d: %s stands out, not %v", seed, got, plant.cells)
			}
		}
	}
}

func checkSlowRun(t *testing.T, runs []row, plant row) {
	t.Helper()
	length := func(r row) int64 { return r.number("finished_at") - r.number("submitted_at") }
	latest := runs[len(runs)-1]
	if latest.text("application_id") != plant.text("application_id") || latest.text("final_status") != "SUCCEEDED" {
		t.Fatalf("the latest run is %v, not %v", latest.cells, plant.cells)
	}
	for _, earlier := range runs[:len(runs)-1] {
		if earlier.text("state") == "FINISHED" && length(latest) < length(earlier)*3/2 {
			t.Errorf("%v took %d ms, an earlier run %d", plant.cells, length(latest), length(earlier))
		}
	}
}

func highestMean(groups map[string][]row, measure func(row) float64) (name string) {
	var highest float64
	for key, rows := range groups {
		var mean float64
		for _, r := range rows {
			mean += measure(r) / float64(len(rows))
		}
		if mean > highest {
			name, highest = key, mean
		}
	}
	return name
}

func failedShare(container row) float64 {
	if container.text("outcome") == "failed" {
		return 1
	}
	return 0
}

func queueWait(app row, held map[string][]row) float64 {
	if containers := held[app.text("application_id")]; len(containers) > 0 {
		return float64(containers[0].number("held_from") - app.number("submitted_at"))
	}
	return 0
}

func idleMemory(app row, held map[string][]row) (mbMillis float64) {
	for _, c := range held[app.text("application_id")] {
		if c.number("usage_samples") > 0 {
			mbMillis += float64((c.number("memory_mb") - c.number("peak_used_mb")) * (c.number("held_until") - c.number("held_from")))
		}
	}
	return mbMillis
}
