package pipelines

import (
	"context"
	"errors"
	"strconv"
	"sync/atomic"
	"time"

	"yarnscope/internal/monitor"
	"yarnscope/internal/views"
	"yarnscope/pipelines/config"
	"yarnscope/pipelines/internal/shard"
	"yarnscope/sinks/lake"
	"yarnscope/transform"
)

// lakeDestination applies deliveries to shards and commits them.
type lakeDestination struct {
	*lake.Lake
	monitor *monitor.Monitor
	options shard.Options
	// interval is the longest that an event waits to be queryable. With 0, commits
	// come only when memory or the end of input forces them.
	interval time.Duration
	atEnd    shard.Settling

	commits []atomic.Int64 // each shard's latest that this process knows of
	expired atomic.Int64
}

// openLake opens the lake for a daemon. Of wanted it fills in the rules.
func openLake(settings config.Config, wanted lake.Options, mon *monitor.Monitor) (*lakeDestination, error) {
	wanted.Settings.Recurrences = settings.Recurrences
	opened, err := lake.Open(settings.Data, wanted)
	if err != nil {
		return nil, err
	}
	d := &lakeDestination{Lake: opened, monitor: mon, interval: settings.CommitInterval, options: shard.Options{
		MemoryBudget: int(settings.MemoryBudget) / opened.Settings().Shards, Retention: time.Duration(settings.Retention),
	}}
	d.options.Recurrences, err = transform.NewRecurrences(opened.Settings().Recurrences)
	if err == nil {
		err = d.examine()
	}
	if err == nil {
		err = opened.WriteFile("views.sql", []byte(views.ForStockDuckDB(opened.Dir(), lake.Tables())))
	}
	if err != nil {
		return nil, errors.Join(err, opened.Close())
	}
	return d, nil
}

// examine makes plain damage a failure to start, not a shard that retries.
func (d *lakeDestination) examine() error {
	snapshot, err := lake.TakeSnapshot(d.Dir())
	if err != nil {
		return err
	}
	d.commits = make([]atomic.Int64, len(snapshot.Shards))
	for number, state := range snapshot.Shards {
		d.commits[number].Store(state.Commit)
	}
	return errors.Join(append(snapshot.Verify(false), snapshot.Close())...)
}

// forCommand tunes d for a process that ends with its input.
func (d *lakeDestination) forCommand() { d.interval, d.atEnd = 0, shard.SettleAll }

func (d *lakeDestination) shards() int { return d.Settings().Shards }

func (d *lakeDestination) drain(_ context.Context, number int, lane <-chan delivery) error {
	w, err := d.claim(number)
	if err != nil {
		return err
	}
	return errors.Join(w.drain(lane), w.close())
}

// A shardWriter decides when its shard commits.
type shardWriter struct {
	*lakeDestination
	shard       *shard.Shard
	number      int
	label       string
	afterCommit func() // optional

	uncommitted bool
	waiting     []func() // for the next commit
	lastBegan   time.Time
	lastTook    time.Duration
	reported    shard.Stats
}

func (d *lakeDestination) claim(number int) (*shardWriter, error) {
	opened, err := shard.Open(d.Lake, number, d.options)
	if err != nil {
		return nil, err
	}
	return &shardWriter{lakeDestination: d, shard: opened, number: number, label: strconv.Itoa(number)}, nil
}

func (w *shardWriter) close() error {
	w.monitor.Release(w.label)
	return w.shard.Close()
}

// An idle shard still wakes to settle, compact and expire.
const housekeepingInterval = 30 * time.Second

func (w *shardWriter) drain(lane <-chan delivery) error {
	due := time.NewTimer(time.Second)
	defer due.Stop()
	for {
		select {
		case d, open := <-lane:
			if !open {
				return w.commit(w.atEnd)
			}
			wasIdle := !w.uncommitted
			w.accept(d)
			if !w.shard.Full() {
				if wasIdle && w.uncommitted {
					due.Reset(w.untilCommit())
				}
				continue
			}
		case <-due.C:
			if w.interval == 0 {
				continue
			}
		}
		if err := w.commit(shard.SettleQuiet); err != nil {
			return err
		}
		due.Reset(housekeepingInterval)
	}
}

func (w *shardWriter) accept(d delivery) {
	if d.batch != nil {
		w.shard.Apply(d.batch)
		w.monitor.EventsApplied.WithLabelValues(w.label).Add(float64(d.batch.Len()))
		recycle(d.batch)
		w.uncommitted = true
	}
	if d.reached != nil {
		w.shard.Advance(*d.reached)
		w.uncommitted = true
	}
	switch {
	case d.durable == nil:
	case w.uncommitted:
		w.waiting = append(w.waiting, d.durable)
	default:
		d.durable()
	}
}

// untilCommit aims to have the commit finished within the interval, with a
// tenth of that left for the transport. After a quiet spell it comes at once.
func (w *shardWriter) untilCommit() time.Duration {
	period := max(w.interval*9/10-w.lastTook, w.interval/2)
	gathering := min(w.interval/10, 100*time.Millisecond)
	return max(time.Until(w.lastBegan.Add(period)), gathering)
}

func (w *shardWriter) commit(settling shard.Settling) error {
	began := time.Now()
	if err := w.shard.Commit(began, settling); err != nil {
		return err
	}
	w.commits[w.number].Store(w.shard.Commits())
	if w.uncommitted {
		w.uncommitted, w.lastBegan, w.lastTook = false, began, time.Since(began)
		for _, durable := range w.waiting {
			durable()
		}
		w.waiting = nil
		w.monitor.Commits.WithLabelValues(w.label).Inc()
		w.monitor.LastCommit.WithLabelValues(w.label).SetToCurrentTime()
		w.monitor.CommitSeconds.Observe(w.lastTook.Seconds())
		if w.afterCommit != nil {
			w.afterCommit()
		}
	}
	w.report()
	if err := w.shard.Maintain(time.Now()); err != nil {
		return err
	}
	w.monitor.Working(shardPart(w.label))
	return nil
}

func (w *shardWriter) report() {
	stats := w.shard.Stats()
	w.monitor.Applications.WithLabelValues(w.label).Set(float64(stats.Applications))
	w.monitor.StateBytes.WithLabelValues(w.label).Set(float64(stats.Bytes))
	w.monitor.EventsRepeated.WithLabelValues(w.label).Add(float64(stats.Repeated - w.reported.Repeated))
	w.monitor.EventsExpired.WithLabelValues(w.label).Add(float64(stats.Expired - w.reported.Expired))
	w.expired.Add(stats.Expired - w.reported.Expired)
	w.reported = stats
}

// shardPart names a shard in the health check.
func shardPart(label string) string { return "shard " + label }
