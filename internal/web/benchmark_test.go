package web_test

import (
	"errors"
	"net/http"
	"net/url"
	"os"
	"syscall"
	"testing"
	"time"

	"yarnscope/pipelines/config"
	"yarnscope/schemas"
	"yarnscope/sinks/lake"
)

// BenchmarkPages loads each page from a lake of 10 million containers, which it
// builds in $YARNSCOPE_BENCH_LAKE unless one is there. first-ms is a page's first
// load. Only the findings are remembered from one load to the next.
func BenchmarkPages(b *testing.B) {
	settings := config.Default()
	if settings.Data = os.Getenv("YARNSCOPE_BENCH_LAKE"); settings.Data == "" {
		b.Skip("set YARNSCOPE_BENCH_LAKE to a folder with room for 1 GB")
	}
	if _, err := lake.ReadSettings(settings.Data); errors.Is(err, lake.ErrNoLake) {
		if err := buildBigLake(settings.Data); err != nil {
			b.Fatal(err)
		}
	}
	site := open(b, settings)
	profiled := bigApplicationID(bigDays*bigApplicationsPerDay - 50)
	for _, page := range [][2]string{
		{"status", "/status"}, // its first load opens the lake
		{"findings", "/findings"},
		{"overview", "/"},
		{"overview-7d", "/?since=7d"},
		{"applications", "/applications"},
		{"applications-filtered", "/applications?q=job19&sort=-memory_mb_seconds&page=3"},
		{"application", "/applications/" + profiled.String()},
		{"application-20000", "/applications/" + bigApplicationID(widest).String()},
		{"container", "/containers/" + schemas.ContainerID{Application: profiled, Attempt: 1, Number: 2}.String()},
		{"pipelines", "/pipelines"},
		{"pipeline", "/pipelines/job50"},
		{"flame-differential", "/flame?pipeline=job50&run=100&before=99"},
		{"nodes", "/nodes"},
		{"node", "/nodes/" + bigHost(7)},
		{"opportunistic", "/opportunistic"},
		{"ml-jobs", "/ml"},
		{"search", "/search?q=ob123"},
		{"sql", "/sql?q=" + url.QueryEscape("SELECT queue, count(*) FROM applications GROUP BY ALL")},
		{"report-waste", "/reports/waste"},
		{"report-chargeback", "/reports/chargeback"},
		{"report-failures", "/reports/failures"},
		{"report-nodes", "/reports/nodes"},
		{"report-queues", "/reports/queues"},
		{"report-peaks", "/reports/peaks"},
		{"report-startup", "/reports/startup"},
		{"report-opportunistic", "/reports/opportunistic"},
		{"report-regressions", "/reports/regressions"},
	} {
		b.Run(page[0], func(b *testing.B) {
			began := time.Now()
			if get(b, site, page[1], http.StatusOK); page[0] == "overview-7d" {
				get(b, site, "/findings?since=7d", http.StatusOK) // else they would run on behind the next pages
			}
			first, before := time.Since(began), cpuTime(b)
			for b.Loop() {
				get(b, site, page[1], http.StatusOK)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(first.Milliseconds()), "first-ms")
			b.ReportMetric(float64(b.Elapsed().Milliseconds())/float64(b.N), "ms/op")
			b.ReportMetric(float64((cpuTime(b)-before).Milliseconds())/float64(b.N), "cpu-ms/op")
		})
	}
}

func cpuTime(b *testing.B) (total time.Duration) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		if err := syscall.Getrusage(who, &usage); err != nil {
			b.Fatal(err)
		}
		total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return total
}
