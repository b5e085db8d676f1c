package query_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"yarnscope/internal/query"
	"yarnscope/internal/testkit/lakes"
	"yarnscope/sinks/lake"
)

const totals = "SELECT count(*), sum(memory_mb_seconds), (SELECT count(*) FROM open_applications) FROM applications"

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never happened: %s", what)
		}
	}
}

func TestCurrentFollowsCommits(t *testing.T) {
	t.Parallel()
	settings := lakes.Settings(t)
	current := query.NewCurrent(settings.Data)
	with := func(use func(*query.DB)) {
		t.Helper()
		db, release, err := current.Acquire(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		defer release()
		use(db)
	}
	// importDay waits until current agrees with a new snapshot, and returns its engine.
	importDay := func(day int) (engine *query.DB) {
		t.Helper()
		lakes.ImportWith(t, settings, smallCluster(t, day))
		fresh := lakes.Open(t, settings.Data)
		want := lakes.Rows(t, fresh, totals)
		if err := fresh.Close(); err != nil {
			t.Fatal(err)
		}
		eventually(t, "the new rows show", func() (same bool) {
			with(func(db *query.DB) { engine, same = db, slices.Equal(lakes.Rows(t, db, totals), want) })
			return same
		})
		return engine
	}
	if _, _, err := current.Acquire(t.Context()); !errors.Is(err, lake.ErrNoLake) {
		t.Fatalf("before there is a lake: %v", err)
	}
	if importDay(0) != importDay(1) {
		t.Error("an idle engine was not used again")
	}
	with(func(db *query.DB) {
		before := lakes.Rows(t, db, totals)
		importDay(2)
		lakes.Expect(t, db, totals, before...)
	})

	locks, _ := filepath.Glob(filepath.Join(settings.Data, "_store", "readers*"))
	lock, err := os.Open(locks[0])
	if err != nil {
		t.Fatal(err)
	}
	eventually(t, "an idle server lets writers clean up", func() bool { return syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil })
	if err := errors.Join(lock.Close(), os.RemoveAll(settings.Data)); err != nil {
		t.Fatal(err)
	}
	importDay(3) // another lake in the same place

	if err := current.Close(); err != nil {
		t.Error(err)
	}
	if _, _, err := current.Acquire(t.Context()); !errors.Is(err, fs.ErrClosed) {
		t.Errorf("after Close: %v", err)
	}
}
