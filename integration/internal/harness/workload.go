package harness

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"
)

// Workload holds the applications of the standard workload, all ended.
type Workload struct {
	Recurring     []*Application // three runs of daily-etl, with containers of three sizes
	Tagged        *Application   // run 7 of the flow nightly-billing, by its flow tags
	MemoryKill    *Application   // ends FAILED: one task exceeds its physical memory
	SecondAttempt *Application   // succeeds after its first master has crashed
	Killed        *Application   // killed by its user while it runs
	Recovered     *Application   // all its containers run through a restart of the RM
	Opportunistic *Application   // two node-local, one rack-local and three off-switch containers
}

// Applications lists every application of the workload.
func (w *Workload) Applications() []*Application {
	return append([]*Application{w.Tagged, w.MemoryKill, w.SecondAttempt, w.Killed, w.Recovered, w.Opportunistic}, w.Recurring...)
}

// RunWorkload runs the standard workload and returns when the timeline files are complete.
// The RM restarts before the first opportunistic container, so its JMX counters cover them all.
func (y *YARN) RunWorkload(ctx context.Context) (*Workload, error) {
	w := &Workload{Recurring: make([]*Application, 3)}
	for _, stage := range [][]step{
		{
			{&w.Recurring[0], dailyETL(1), nil},
			{&w.MemoryKill, memoryHog(), nil},
			{&w.SecondAttempt, flakyLoad(), nil},
		},
		{
			{&w.Recurring[1], dailyETL(2), nil},
			{&w.Killed, runawayQuery(), killSoon},
			{&w.Tagged, taggedBilling(), nil},
		},
		{
			{&w.Recovered, y.longTraining(), y.restartAndRelease},
		},
		{
			{&w.Recurring[2], dailyETL(3), nil},
			{&w.Opportunistic, y.backfill(), nil},
		},
	} {
		group, ctx := errgroup.WithContext(ctx)
		for _, step := range stage {
			group.Go(func() error { return step.run(ctx, y) })
		}
		if err := group.Wait(); err != nil {
			return nil, err
		}
	}
	return w, y.WaitQuiet(ctx)
}

// A step runs one job to its end.
type step struct {
	result **Application
	job    Job
	midway func(context.Context, *Application) error // optional; called once all containers run
}

func (s step) run(ctx context.Context, y *YARN) error {
	app, err := y.Submit(ctx, s.job)
	if err != nil {
		return err
	}
	*s.result = app
	if s.midway != nil {
		if err := app.WaitRunning(ctx); err != nil {
			return err
		}
		if err := s.midway(ctx, app); err != nil {
			return err
		}
	}
	_, err = app.Wait(ctx)
	return err
}

func dailyETL(day int) Job {
	return Job{Name: fmt.Sprintf("daily-etl-2026-03-%02d", day), User: "etl", Queue: "etl", Tasks: []Task{
		{MemoryMB: 256, Work: Spin(3 * time.Second)},
		{MemoryMB: 1024, Work: Sleep(5 * time.Second)},
		{MemoryMB: 2048, VCores: 2, Work: Sleep(time.Duration(6+day) * time.Second)},
	}}
}

func taggedBilling() Job {
	return Job{
		Name: "invoice export", User: "billing", Queue: "etl",
		Tags:  []string{"TIMELINE_FLOW_NAME_TAG:nightly-billing", "TIMELINE_FLOW_VERSION_TAG:2", "TIMELINE_FLOW_RUN_ID_TAG:7"},
		Tasks: []Task{{MemoryMB: 768, Work: Sleep(6 * time.Second)}, {MemoryMB: 1536, Work: Sleep(8 * time.Second)}},
	}
}

func memoryHog() Job {
	return Job{Name: "memory-hog", Tasks: []Task{{MemoryMB: 256, Work: Grow(400)}, {MemoryMB: 512, Work: Sleep(5 * time.Second)}}}
}

func flakyLoad() Job {
	return Job{Name: "flaky-load", FailFirstAttempt: true, Tasks: []Task{{MemoryMB: 640, Work: Sleep(6 * time.Second)}}}
}

func runawayQuery() Job {
	work := Sleep(2 * time.Minute)
	return Job{Name: "runaway-query", Tasks: []Task{{MemoryMB: 1024, Work: work}, {MemoryMB: 1024, Work: work}}}
}

func (y *YARN) longTraining() Job {
	work := y.untilReleased()
	return Job{Name: "long-training", Tasks: []Task{
		{MemoryMB: 1024, Place: y.Nodes[0].Host, Work: work},
		{MemoryMB: 2048, Place: y.Nodes[1].Host, Work: work},
	}}
}

func (y *YARN) backfill() Job {
	job := Job{Name: "opportunistic-backfill", Tasks: []Task{{MemoryMB: 512, Work: Sleep(6 * time.Second)}}}
	for _, place := range []string{y.Nodes[0].Host, y.Nodes[1].Host, y.Nodes[0].Rack, "", "", ""} {
		job.Tasks = append(job.Tasks, Task{MemoryMB: 384, Opportunistic: true, Place: place, Work: Sleep(5 * time.Second)})
	}
	return job
}

// untilReleased is work that lasts until restartAndRelease, however slow the restart is.
func (y *YARN) untilReleased() Work {
	return Work{shell: fmt.Sprintf("until test -e %s; do kill -0 $NODE_PID && sleep 1 || exit; done", y.releaseFile())}
}

func (y *YARN) restartAndRelease(ctx context.Context, _ *Application) error {
	if err := y.RestartRM(ctx); err != nil {
		return err
	}
	return os.WriteFile(y.releaseFile(), nil, 0o644)
}

// killSoon leaves the nodes time for a few readings first.
func killSoon(ctx context.Context, app *Application) error {
	time.Sleep(3 * time.Second)
	return app.Kill(ctx)
}

func (y *YARN) releaseFile() string { return filepath.Join(y.dir, "tmp", "restarted") }
