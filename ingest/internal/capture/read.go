package capture

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"yarnscope/ingest/internal/perf"
	"yarnscope/schemas"
)

// read folds the recordings and frees them. It goes on for a while after ctx
// has ended, so that a stop keeps what was recorded.
func (w *window) read(ctx context.Context, failure error) (Result, error) {
	const patience, farewell = 5 * time.Minute, 4 * time.Second
	reading, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(farewell, cancel) })()
	if failure == nil {
		w.loadSymbols(ctx)
	}
	for _, r := range w.recordings {
		if failure == nil {
			if err := w.fold(reading, r); err != nil {
				w.notes = append(w.notes, "a recording could not be read to its end: "+err.Error())
			}
		}
		_ = r.data.Close() // only its space matters
	}
	if failure != nil {
		return Result{}, failure
	}
	return w.result(), nil
}

func (w *window) loadSymbols(ctx context.Context) {
	const together = 4
	var group errgroup.Group
	group.SetLimit(together)
	for _, m := range w.members {
		if m.jvm != nil {
			group.Go(func() error {
				if w.asked {
					m.jvm.refreshMap(ctx, w.fs, true)
				}
				m.symbols = m.jvm.readMap(w.fs)
				return nil
			})
		}
	}
	_ = group.Wait() // none fails
}

func (w *window) fold(ctx context.Context, r *recording) error {
	var requested []span
	if !w.asked {
		requested = w.spans()
	}
	counted := func(task *perf.Task) *member {
		m, at := w.members[int(task.PID)], time.Unix(0, task.Wall)
		if m == nil || m.recording != r || slices.ContainsFunc(requested, func(s span) bool {
			return at.After(s.from) && at.Before(s.until) && s.selector.selects(m.container)
		}) {
			return nil
		}
		return m
	}
	var offCPU perf.OffCPU
	handler := perf.Handler{
		Sample: func(s *perf.Sample) {
			if m := counted(&s.Task); m != nil && w.request.OffCPU {
				offCPU.Sample(s)
			} else if m != nil {
				m.tally.AddSample(s)
			}
		},
		Switch: func(s *perf.Switch) {
			if m := counted(&s.Task); m != nil {
				if wait, ended := offCPU.Switch(s); ended {
					m.tally.AddWait(&wait)
				}
			}
		},
		Lost: func(int64) {
			offCPU.Reset()
			w.notes = append(w.notes, "perf lost records because the host is busy; sample fewer containers, or at a lower rate")
		},
	}
	if r.cutShort {
		w.notes = append(w.notes, "a recording was stopped at "+largestRecording+"; sample for a shorter time")
	}
	resolve := func(pid int64, address uint64) ([]byte, bool) { return w.resolve(ctx, pid, address) }
	return r.replay(ctx, w.program, perf.NewParser(perf.Options{MarkKernel: true, MarkJIT: true, Resolve: resolve}, handler))
}

// resolve names what perf could not: it ignores the maps of other users, and
// knows no code that was compiled since a map was written.
func (w *window) resolve(ctx context.Context, pid int64, address uint64) ([]byte, bool) {
	const tolerated = 5 // some code is gone for good, and not worth a new map
	m := w.members[int(pid)]
	if m == nil || m.jvm == nil {
		return nil, false
	}
	if symbol, found := m.lookUp(address); found {
		return symbol, true
	}
	if m.unnamed++; m.unnamed == tolerated && !w.asked {
		m.jvm.refreshMap(ctx, w.fs, true)
		m.symbols = cmp.Or(m.jvm.readMap(w.fs), m.symbols)
	}
	return m.lookUp(address)
}

func (m *member) lookUp(address uint64) (symbol []byte, found bool) {
	if m.symbols == nil {
		return nil, false
	}
	return m.symbols.Lookup(address)
}

func (w *window) result() Result {
	result, name := Result{Stacks: map[int][]schemas.Stack{}, Attached: len(w.members), Notes: w.notes}, rand.Text()[:12]
	for pid, m := range w.members {
		found := m.tally.AppendTo(nil, schemas.Stack{
			Container: m.container, Host: w.host, Capture: fmt.Sprintf("%s/%d", name, pid),
			StartsAt: schemas.MillisOf(w.began), EndsAt: schemas.MillisOf(w.began.Add(w.ended.Sub(w.began))),
		})
		if len(found) == 0 {
			continue
		}
		if result.Stacks[pid] = found; m.jvm != nil {
			result.Notes = append(result.Notes, m.jvm.notes(m.symbols != nil)...)
		}
	}
	slices.Sort(result.Notes)
	result.Notes = slices.Compact(result.Notes)
	return result
}
