package follow

import (
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync"
	"syscall"

	"github.com/fsnotify/fsnotify"
	"github.com/nxadm/tail/watch"
)

const (
	// maxWatches leaves some of the user's allowance, and the kernel's memory, to others.
	maxWatches = 32_768
	// maxNotices bounds the names held between two polls. Beyond it, everything is listed.
	maxNotices = 16_384
)

var errTooManyFolders = fmt.Errorf("more than %d folders", maxWatches)

// notifier gathers the kernel's hints. Nothing is lost without them, only found later.
type notifier struct {
	changed chan struct{}
	log     *slog.Logger
	running sync.WaitGroup

	folders   *fsnotify.Watcher // nil if the kernel gave none
	watches   int
	exhausted bool // the last folder that wanted a watch got none
	warned    bool

	canWatchLogs bool
	logs         map[string]logWatch

	mutex      sync.Mutex
	notices    map[string]fsnotify.Op
	overflowed bool
}

type logWatch struct {
	owner *logFile
	stop  chan struct{}
}

func newNotifier(log *slog.Logger) *notifier {
	n := &notifier{changed: make(chan struct{}, 1), log: log, logs: map[string]logWatch{}}
	var err error
	if n.folders, err = fsnotify.NewWatcher(); err != nil {
		n.folders = nil
		n.warn(err)
		return n
	}
	events, failures := n.folders.Events, n.folders.Errors
	n.running.Go(func() { n.gather(events, failures) })
	// The watch package ends the process if it cannot have an instance of its own.
	if spare, err := fsnotify.NewWatcher(); err == nil {
		n.canWatchLogs = spare.Close() == nil
	}
	return n
}

func (n *notifier) warn(err error) {
	if !n.warned {
		n.warned = true
		n.log.Warn("not every folder can be watched, so changes in quiet ones are found later; "+
			"raise fs.inotify.max_user_watches and max_user_instances, or delete old timeline folders", "error", err)
	}
}

func (n *notifier) wake() {
	select {
	case n.changed <- struct{}{}:
	default:
	}
}

func (n *notifier) gather(events <-chan fsnotify.Event, failures <-chan error) {
	for {
		select {
		case event, open := <-events:
			if !open {
				return
			}
			n.note(event)
		case _, open := <-failures:
			if !open {
				return
			}
			n.overflow()
		}
	}
}

func (n *notifier) note(event fsnotify.Event) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if n.notices == nil {
		n.notices = map[string]fsnotify.Op{}
	}
	if len(n.notices) < maxNotices {
		n.notices[event.Name] |= event.Op
	} else {
		n.overflowed = true
	}
	// Writes wait for the timer, or any busy file would keep the follower awake.
	if event.Has(fsnotify.Create) {
		n.wake()
	}
}

func (n *notifier) overflow() {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	n.overflowed = true
}

func (n *notifier) take() (notices map[string]fsnotify.Op, overflowed bool) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	notices, overflowed = n.notices, n.overflowed
	n.notices, n.overflowed = nil, false
	return notices, overflowed
}

// watchLog has writes to l wake the follower.
func (n *notifier) watchLog(l *logFile) {
	if old, taken := n.logs[l.path]; taken {
		n.unwatchLog(old.owner)
	}
	if !n.canWatchLogs || watch.Watch(l.path) != nil {
		return
	}
	events, stop := watch.Events(l.path), make(chan struct{})
	n.logs[l.path], l.watchedAs = logWatch{owner: l, stop: stop}, l.path
	n.running.Go(func() {
		for open := true; open; {
			select {
			case _, open = <-events:
				n.wake()
			case <-stop:
				return
			}
		}
	})
}

func (n *notifier) unwatchLog(l *logFile) {
	if l.watchedAs == "" {
		return
	}
	close(n.logs[l.watchedAs].stop)
	_ = watch.RemoveWatch(l.watchedAs) // fails where the kernel has dropped the watch already
	delete(n.logs, l.watchedAs)
	l.watchedAs = ""
}

func (n *notifier) close() (err error) {
	if n.folders != nil {
		err = n.folders.Close()
	}
	n.running.Wait()
	return err
}

func (f *Follower) watch(d *folder) {
	n := f.notifier
	if d.watched || d.skipped {
		return
	}
	if n.exhausted = n.folders == nil || n.watches >= maxWatches; n.exhausted {
		n.warn(errTooManyFolders)
		return
	}
	if err := n.folders.Add(d.path); err != nil {
		if n.exhausted = errors.Is(err, syscall.ENOSPC); n.exhausted {
			n.warn(err)
		}
		return
	}
	d.watched = true
	n.watches++
}

func (f *Follower) unwatch(d *folder) {
	if d.watched {
		_ = f.notifier.folders.Remove(d.path) // fails where the kernel has dropped the watch already
		d.watched = false
		f.notifier.watches--
	}
}

// takeNotices looks at the names that notifications gave.
func (f *Follower) takeNotices() {
	notices, overflowed := f.notifier.take()
	if overflowed {
		for _, d := range f.allFolders() {
			f.scan.enqueue(d)
		}
	}
	for path, op := range notices {
		for _, r := range f.roots {
			for _, t := range r.trees {
				f.notice(t, path, op)
			}
		}
	}
}

func (f *Follower) notice(t *tree, path string, op fsnotify.Op) {
	if d := t.folders[path]; d != nil {
		if op.Has(fsnotify.Create | fsnotify.Remove | fsnotify.Rename) {
			d.id = fileID{} // a successor needs a new watch, even if it has the same inode
		}
		f.scan.enqueue(d)
		return
	}
	d, name := t.folders[filepath.Dir(path)], filepath.Base(path)
	if d == nil || d.inSkipped() || !op.Has(fsnotify.Create|fsnotify.Write|fsnotify.Chmod) {
		return
	}
	known, indexed := f.files.find(keyOf(path), f.scan.round)
	if indexed && known.kind == unrelated && !op.Has(fsnotify.Create) {
		return
	}
	d.changedAt = f.now.Unix()
	switch {
	case name == lakeMarker:
		f.scan.enqueue(d)
	case indexed && known.isTimeline() && op.Has(fsnotify.Create) && d.pattern.takesFile(name):
		f.queueTimeline(d, name) // a replacement can have the very same stamp
	default:
		f.look(d, name, false)
	}
}
