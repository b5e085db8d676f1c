package follow

import (
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"time"
)

// Budgets are in the calls that disk counts.
const (
	walkBudget  = 10_000 // a poll, for folders that are new or known to have changed
	hotBudget   = 2_000  // a tick
	sweepBudget = 400    // a tick

	// hotFor is how long a folder is listed at every tick after a change of which
	// no notification came.
	hotFor = 2 * time.Minute
	// sweepEvery is the least time between the starts of two sweeps.
	sweepEvery = 10 * time.Second
	// coarsestStamp is the worst resolution of a file system's times. A folder
	// that changed more recently may change again and keep its time.
	coarsestStamp = 2 * time.Second
	// staleWatch is the quiet after which a folder gives up its watch, if others need one.
	staleWatch = time.Hour
)

// lakeMarker is the file at the top of every lake.
const lakeMarker = "lake.json"

// A folder is a directory in which followed files, or further folders, may appear.
type folder struct {
	tree    *tree
	parent  *folder
	path    string
	pattern pattern
	id      fileID

	changedAt int64 // Unix seconds of the last change seen; 0 before any
	due, hot  bool  // it is in that list of the scanner
	watched   bool
	listed    bool // at least once
	skipped   bool // it is a lake or the state folder
	dropped   bool
}

// scanner chooses the folders to list. Notifications name most changes. Where
// they do not come, a slow sweep finds the change and the folder turns hot.
type scanner struct {
	due, hot, sweep []*folder
	walked          bool // every folder has been listed once
	sweptAt         time.Time
	sweepCredit     int // negative after a large folder
	round           round
	awaited         map[string]*awaited
}

// A round is the number of a sweep. It wraps, since only recent ones are compared.
type round uint8

// stale reports whether two whole sweeps have passed without a sighting. One is
// not enough, as a listing may fall in the moment of a rename.
func (seen round) stale(now round) bool { return now-seen > 2 }

// marker remembers a sighting until it is stale.
type marker struct {
	set  bool
	seen round
}

func newScanner() scanner { return scanner{awaited: map[string]*awaited{}} }

func (s *scanner) mark() marker { return marker{set: true, seen: s.round} }

func (s *scanner) enqueue(d *folder) {
	if !d.due {
		d.due = true
		s.due = append(s.due, d)
	}
}

// discover looks for new and changed files, within the budgets.
func (f *Follower) discover(ticked bool) {
	for _, r := range f.roots {
		f.replant(r)
		for _, t := range r.trees {
			f.checkTop(t, ticked)
		}
	}
	f.takeNotices()
	f.checkAwaited()
	for limit := f.disk.calls + walkBudget; len(f.scan.due) > 0 && f.disk.calls < limit; {
		d := f.scan.due[0]
		f.scan.due, d.due = f.scan.due[1:], false
		f.list(d, !d.watched && d.listed)
	}
	if !f.scan.walked && len(f.scan.due) == 0 {
		f.scan.walked, f.scan.sweptAt, f.scan.due = true, f.now, nil
	}
	if ticked && f.scan.walked {
		f.listHot()
		f.sweep()
	}
}

// checkTop lists a tree's top when its names change. Tops are polled and not
// watched, since a watch would report every write to every log in them.
func (f *Follower) checkTop(t *tree, ticked bool) {
	info, err := f.disk.stat(t.top.path)
	switch {
	case err != nil:
		t.listed = 0
		f.fail(t.top.path, t.root.source, err)
	case stampOf(info) == t.listed:
	case t.top.watched && !ticked:
	default:
		t.listed = stampOf(info)
		// The real clock, as this is a comparison with the file system's.
		if time.Since(info.ModTime()).Abs() < coarsestStamp {
			t.listed = 0
		}
		if !t.top.watched || idOf(info) != t.top.id {
			f.list(t.top, false)
		}
	}
}

func (f *Follower) listHot() {
	limit := f.disk.calls + hotBudget
	for n := len(f.scan.hot); n > 0 && f.disk.calls < limit; n-- {
		d := f.scan.hot[0]
		f.scan.hot = f.scan.hot[1:]
		f.list(d, true)
		if d.hot = !d.dropped && f.quietFor(d) < hotFor; d.hot {
			f.scan.hot = append(f.scan.hot, d)
		}
	}
}

func (f *Follower) quietFor(d *folder) time.Duration { return f.now.Sub(time.Unix(d.changedAt, 0)) }

func (f *Follower) sweep() {
	s := &f.scan
	s.sweepCredit = min(s.sweepCredit, 0) + sweepBudget
	if len(s.sweep) == 0 && f.now.Sub(s.sweptAt).Abs() >= sweepEvery {
		s.sweptAt, s.sweep = f.now, f.allFolders()
		s.round++
		f.forgetVanished()
	}
	for len(s.sweep) > 0 && s.sweepCredit > 0 {
		d, before := s.sweep[0], f.disk.calls
		s.sweep = s.sweep[1:]
		f.list(d, true)
		s.sweepCredit -= f.disk.calls - before
	}
}

func (f *Follower) allFolders() (folders []*folder) {
	for _, r := range f.roots {
		for _, t := range r.trees {
			folders = slices.AppendSeq(folders, maps.Values(t.folders))
		}
	}
	return folders
}

func (f *Follower) forgetVanished() {
	now := f.scan.round
	f.files.forgetStale(now)
	for _, l := range f.logs {
		if l.resting && l.seen.stale(now) {
			f.retire(l)
		}
	}
	for path, p := range f.problems {
		if p.seen.stale(now) {
			f.recovered(path)
		}
	}
	for _, r := range f.roots {
		r.matched.set = r.matched.set && !r.matched.seen.stale(now)
		r.timeline.set = r.timeline.set && !r.timeline.seen.stale(now)
	}
}

// list looks at everything in d. If it is unannounced, no notification led here,
// so a change shows that none can be relied on.
func (f *Follower) list(d *folder, unannounced bool) {
	entries, ok := f.entries(d)
	if !ok {
		return
	}
	changed, leaf := false, true
	for _, entry := range entries {
		if entry.IsDir() {
			leaf = false
			changed = f.visitFolder(d, entry.Name(), unannounced) || changed
		} else if entry.Type()&fs.ModeSymlink != 0 || d.pattern.takesFile(entry.Name()) {
			changed = f.look(d, entry.Name(), unannounced) || changed
		}
	}
	if changed && unannounced {
		f.heat(d)
	}
	if d.listed = true; d.watched && leaf && f.notifier.exhausted && f.quietFor(d) > staleWatch {
		f.unwatch(d)
	}
}

// entries returns what d holds, unless d is gone, unreadable or not to be followed.
func (f *Follower) entries(d *folder) ([]fs.DirEntry, bool) {
	if d.dropped || d.parent != nil && d.parent.inSkipped() {
		f.dropFolder(d)
		return nil, false
	}
	info, err := f.disk.stat(d.path)
	if err == nil {
		f.identify(d, idOf(info))
	}
	var entries []fs.DirEntry
	if err == nil {
		entries, err = f.disk.list(d.path)
	}
	if err != nil {
		f.cannotList(d, err)
		return nil, false
	}
	f.recovered(d.path)
	isLake := slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == lakeMarker })
	d.skipped = d.loops() || d.parent != nil && d.id == f.store.id || isLake && (d.parent != nil || len(d.pattern) == 0)
	if d.skipped {
		f.unwatch(d)
	}
	return entries, !d.skipped
}

// identify watches a folder that is new, or has been replaced. That comes before
// its listing, so that no change falls between the two.
func (f *Follower) identify(d *folder, id fileID) {
	if id == d.id {
		return
	}
	f.unwatch(d)
	if d.id = id; d.parent != nil && !d.loops() {
		f.watch(d)
	}
}

func (f *Follower) cannotList(d *folder, err error) {
	switch {
	case isAbsent(err) && d.parent != nil:
		f.dropFolder(d)
	case d.pattern.names(filepath.Base(d.tree.root.path)) && !isAbsent(err):
		// The log itself may be readable, though its rotated siblings cannot be found.
		f.look(d, d.pattern[0], false)
		fallthrough
	default:
		f.fail(d.path, d.tree.root.source, err)
	}
}

// loops reports whether a link has led back to a folder above.
func (d *folder) loops() bool {
	for above := d.parent; above != nil; above = above.parent {
		if above.id == d.id {
			return true
		}
	}
	return false
}

func (d *folder) inSkipped() bool {
	return d.skipped || d.parent != nil && d.parent.inSkipped()
}

func (d *folder) join(name string) string {
	if d.path == "/" {
		return "/" + name
	}
	return d.path + "/" + name
}

// visitFolder notes a subfolder of d, and reports whether it is new.
func (f *Follower) visitFolder(d *folder, name string, unannounced bool) bool {
	below, followed := d.pattern.below(name)
	if !followed || d.tree.folders[d.join(name)] != nil {
		return false
	}
	child := &folder{tree: d.tree, parent: d, path: d.join(name), pattern: below}
	d.tree.folders[child.path] = child
	f.scan.enqueue(child)
	if f.scan.walked {
		child.changedAt = f.now.Unix()
		if unannounced || d.hot || f.notifier.exhausted {
			f.heat(child)
		}
	}
	return true
}

func (f *Follower) heat(d *folder) {
	d.changedAt = f.now.Unix()
	if d.parent != nil {
		f.watch(d)
	}
	if !d.hot {
		d.hot = true
		f.scan.hot = append(f.scan.hot, d)
	}
}

func (f *Follower) dropFolder(d *folder) {
	if !d.dropped {
		f.unwatch(d)
		delete(d.tree.folders, d.path)
		d.dropped = true
	}
}
