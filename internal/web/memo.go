package web

import (
	"context"
	"sync"
	"time"

	"yarnscope/internal/query"
)

const (
	freshFor   = time.Minute      // an answer about earlier commits is not computed again
	usableFor  = 15 * time.Minute // it is shown while that happens
	memoLength = 32
)

// A memo keeps answers that are too slow to compute for each request. It computes
// one at a time, in the background, so that a visitor's leaving wastes nothing.
type memo[T any] struct {
	current *query.Current
	ctx     context.Context
	stop    context.CancelFunc
	turn    sync.Mutex
	working sync.WaitGroup

	mutex   sync.Mutex
	entries map[string]*memoEntry[T]
}

type memoEntry[T any] struct {
	last    *answer[T] // nil before the first success
	pending *answer[T]
	usedAt  time.Time
}

// An answer is complete once done is closed.
type answer[T any] struct {
	done    chan struct{}
	value   T
	err     error
	version string
	at      time.Time
}

func newMemo[T any](current *query.Current) *memo[T] {
	ctx, stop := context.WithCancel(context.Background())
	return &memo[T]{current: current, ctx: ctx, stop: stop, entries: map[string]*memoEntry[T]{}}
}

// get returns the answer for key, or nil if too many others are being computed.
func (m *memo[T]) get(key, version string, compute func(context.Context, *query.DB) (T, error)) *answer[T] {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	entry := m.entries[key]
	if entry == nil {
		if !m.makeRoom() {
			return nil
		}
		entry = new(memoEntry[T])
		m.entries[key] = entry
	}
	entry.usedAt = time.Now()
	last := entry.last
	if last != nil && (last.version == version || time.Since(last.at) < freshFor) {
		return last
	}
	if entry.pending == nil {
		entry.pending = &answer[T]{done: make(chan struct{}), version: version}
		m.working.Go(func() { m.fill(entry, compute) })
	}
	if last != nil && time.Since(last.at) < usableFor {
		return last
	}
	return entry.pending
}

func (m *memo[T]) makeRoom() bool {
	var oldest *memoEntry[T]
	var oldestKey string
	for key, entry := range m.entries {
		if entry.pending == nil && (oldest == nil || entry.usedAt.Before(oldest.usedAt)) {
			oldest, oldestKey = entry, key
		}
	}
	if len(m.entries) >= memoLength && oldest != nil {
		delete(m.entries, oldestKey)
	}
	return len(m.entries) < memoLength
}

func (m *memo[T]) fill(entry *memoEntry[T], compute func(context.Context, *query.DB) (T, error)) {
	m.turn.Lock()
	defer m.turn.Unlock()
	ctx, cancel := context.WithTimeout(m.ctx, longestRequest)
	defer cancel()
	var value T
	db, release, err := m.current.Acquire(ctx)
	if err == nil {
		value, err = compute(ctx, db)
		release()
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	a := entry.pending
	a.value, a.err, a.at, entry.pending, entry.last = value, err, time.Now(), nil, nil
	if err == nil {
		entry.last = a
	}
	close(a.done)
}

func (m *memo[T]) close() {
	m.stop()
	m.working.Wait()
}
