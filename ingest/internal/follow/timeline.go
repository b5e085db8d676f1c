package follow

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"yarnscope/schemas"
)

// absentFor is how long a changed timeline file may be missing. Hadoop deletes
// one for a moment whenever it adds a record.
const absentFor = 30 * time.Second

// timelineFile names a file of a format that is rewritten. Such a file is known
// by its path, and is open only while it is being read.
type timelineFile struct {
	folder *folder
	name   string
}

type absentFile struct {
	timelineFile
	since time.Time
}

func (f *Follower) sightTimeline(d *folder) {
	r := d.tree.root
	r.matched, r.timeline = f.scan.mark(), f.scan.mark()
	if d.parent == nil && !d.watched && !d.listed {
		f.watch(d) // a top is otherwise polled for new names only
	}
}

// queueTimeline has a file read, and reports whether that was not yet intended.
func (f *Follower) queueTimeline(d *folder, name string) bool {
	if f.sightTimeline(d); d.parent == nil && !f.notifier.exhausted {
		f.watch(d)
	}
	k := keyOf(d.join(name))
	if f.files.entries[k].kind == queued {
		return false
	}
	f.files.setKind(k, queued, f.scan.round)
	s := d.tree.root.source
	s.queue = append(s.queue, timelineFile{folder: d, name: name})
	f.schedule(s)
	return true
}

// readTimeline reads about share bytes of the first file in s's queue, and returns how many.
func (f *Follower) readTimeline(s *source, share int, into *schemas.Batch) int {
	next := s.queue[0]
	if s.queue = s.queue[1:]; len(s.queue) == 0 {
		s.queue = nil // a first walk leaves a large array
	}
	path := next.folder.join(next.name)
	f.files.setKind(keyOf(path), timeline, f.scan.round)
	file, info, err := f.disk.open(path)
	n := 0
	if err == nil {
		n, err = f.readTimelineFile(next, file, info, share, into)
		closeRead(file)
	}
	switch {
	case err == nil:
		f.recovered(path)
		delete(s.absent, keyOf(path))
	case f.fail(path, s, err):
		f.await(next.folder, next.name)
	default:
		s.missed(next, f.now)
	}
	return n
}

func (f *Follower) readTimelineFile(t timelineFile, file *os.File, info fs.FileInfo, share int, into *schemas.Batch) (int, error) {
	path := t.folder.join(t.name)
	k := keyOf(path)
	found, err := f.sniff(file, info, path)
	if err != nil {
		return 0, err
	}
	if !found.recognised || !found.format.Rewritten || found.compressed {
		f.files.forget(k)
		f.look(t.folder, t.name, false)
		return 0, nil
	}
	t.folder.tree.root.source.setFormat(found.format)
	p := f.files.position(k)
	// A file that has changed without growing has been replaced, however alike its ends are.
	if !p.begins(found.head) || info.Size() <= p.Offset && f.files.entries[k].stamp != 0 {
		p = position{}
	}
	read, err := f.readOn(file, &p, f.newParser(found.format, path, p.Context), share, into)
	if errors.Is(err, errReplaced) {
		p = position{}
	} else if err != nil {
		return 0, err
	}
	if p.setHead(found.head); read.atEnd {
		f.files.putPosition(k, p, stampOf(info), f.scan.round)
	} else {
		f.files.putPosition(k, p, 0, f.scan.round)
		f.queueTimeline(t.folder, t.name)
	}
	return read.bytes, nil
}

func (s *source) missed(t timelineFile, now time.Time) {
	k := keyOf(t.folder.join(t.name))
	if _, known := s.absent[k]; !known {
		if s.absent == nil {
			s.absent = map[key]absentFile{}
		}
		s.absent[k] = absentFile{timelineFile: t, since: now}
	}
}

// retryAbsent looks again for timeline files that changed and then could not be
// found, and records one gap for those that stay away.
func (f *Follower) retryAbsent() {
	for _, r := range f.roots {
		var lost []string
		for k, t := range r.source.absent {
			path := t.folder.join(t.name)
			if _, err := f.disk.stat(path); !isAbsent(err) {
				delete(r.source.absent, k)
				f.queueTimeline(t.folder, t.name)
			} else if f.now.Sub(t.since) >= absentFor {
				delete(r.source.absent, k)
				lost = append(lost, path)
			}
		}
		if len(lost) > 0 {
			first := slices.Min(lost)
			f.gap(r.path, fmt.Sprintf("timeline files were deleted with changes unread: %d in all, the first %s after byte %d",
				len(lost), first, f.files.position(keyOf(first)).Offset))
		}
	}
}
