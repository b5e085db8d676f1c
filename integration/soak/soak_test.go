//go:build integration

// Package soak measures what a daemon keeps as its history grows.
package soak

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"yarnscope/integration/internal/product"
	"yarnscope/internal/query"
	"yarnscope/internal/simulate"
	"yarnscope/internal/testkit/lakes"
	"yarnscope/sinks/lake"
)

var built product.Binaries

func TestMain(m *testing.M) { product.Main(m, &built) }

func check(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// BenchmarkThirtyDays feeds run a month of simulated logs, ten minutes at a time
// and with a commit for about every twenty, while queries run without a break.
func BenchmarkThirtyDays(b *testing.B) {
	const days, step, pause = 30, 10 * time.Minute, 50 * time.Millisecond
	cluster := simulate.Default()
	cluster.Duration, cluster.Sources.Timeline = days*24*time.Hour, false
	files, data := b.TempDir(), filepath.Join(b.TempDir(), "lake")
	simulation, err := simulate.New(files, cluster)
	check(b, err)
	daemon := product.Start(b, built.Main, "run", "--follow", files, "--data", data, "--timezone", "UTC", "--linger", "50ms", "--commit-interval", "100ms")
	stopQueries := queryMeanwhile(b, data)

	var peakMiB [days]float64
	var mostFiles int
	for elapsed := time.Duration(0); elapsed < cluster.Duration; elapsed += step {
		check(b, simulation.AdvanceTo(cluster.Start.Add(elapsed+step)))
		time.Sleep(pause)
		day := elapsed / (24 * time.Hour)
		peakMiB[day] = max(peakMiB[day], residentMiB(b, daemon.PID()))
		if elapsed%(2*time.Hour) == 0 {
			mostFiles = max(mostFiles, mostFilesOfAShardAndDay(data))
		}
	}
	_, err = simulation.Close()
	check(b, err)
	lakes.AwaitSame(b, data, lakes.Import(b, files))
	queries := stopQueries()
	if daemon.Stop(syscall.SIGTERM) != 0 || mostFiles > 30 {
		b.Fatalf("the daemon failed, or a table had %d files for a shard and day", mostFiles)
	}

	var commits int64
	for _, shard := range lakes.Open(b, data).Snapshot.Shards {
		commits += shard.Commit
	}
	b.Logf("peak resident MiB by day: %.0f", peakMiB)
	b.ReportMetric(slices.Max(peakMiB[days-7:])/slices.Max(peakMiB[1:8]), "RSS-last-week/days-2-to-8")
	b.ReportMetric(slices.Max(peakMiB[1:])/peakMiB[0], "RSS-peak/day-1")
	b.ReportMetric(float64(mostFiles), "most-files/shard-day")
	b.ReportMetric(float64(commits), "commits")
	b.ReportMetric(float64(queries), "queries")
	b.ReportMetric(float64(lakes.Count(b, data, "containers")), "containers")
}

func residentMiB(b *testing.B, pid int) float64 {
	statm, err := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
	check(b, err)
	var size, resident int
	_, err = fmt.Sscan(string(statm), &size, &resident)
	check(b, err)
	return float64(resident*os.Getpagesize()) / (1 << 20)
}

func mostFilesOfAShardAndDay(data string) (most int) {
	paths, _ := filepath.Glob(filepath.Join(data, "*", "date=*", "s*-*.parquet"))
	counts := map[string]int{}
	for _, path := range paths {
		shard, _, _ := strings.Cut(filepath.Base(path), "-")
		key := filepath.Join(filepath.Dir(path), shard)
		counts[key]++
		most = max(most, counts[key])
	}
	return most
}

// queryMeanwhile fails the benchmark if a query fails, sees a row twice, or sees
// totals that are not those of the rows beside them.
func queryMeanwhile(b *testing.B, data string) (stop func() (queries int)) {
	ctx, cancel := context.WithCancel(b.Context())
	done := make(chan int, 1)
	go func() {
		queries := 0
		for ; ctx.Err() == nil; time.Sleep(200 * time.Millisecond) {
			switch err := queryOnce(data); {
			case err == nil:
				queries++
			case !errors.Is(err, lake.ErrNoLake):
				b.Error(err)
			}
		}
		done <- queries
	}()
	return func() int {
		cancel()
		return <-done
	}
}

func queryOnce(data string) error {
	db, err := query.Open(context.Background(), data)
	if err != nil {
		return err
	}
	defer db.Close()
	return db.Each(context.Background(), func(row *sql.Rows) error {
		var wrong int64
		if err := row.Scan(&wrong); err != nil || wrong == 0 {
			return err
		}
		return fmt.Errorf("a query saw %d rows too many or too few", wrong)
	}, `SELECT (count(*) - count(DISTINCT container_id)
			+ abs(count(*) - (SELECT coalesce(sum(container_count), 0) FROM stored_applications))
			+ abs(coalesce(sum(usage_samples), 0) - (SELECT count(*) FROM container_usage)))::BIGINT
		FROM stored_containers`)
}
