package lake

import (
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// grace is how long replaced files outlast their commit while queries overlap
// without a break. A query that runs longer may then fail.
const grace = 30 * time.Minute

// A retiredFile is in the store but in no later manifest.
type retiredFile struct {
	path  string // relative to the shard's folder
	since time.Time
}

func (s *Shard) retireRecord(number int64) {
	s.retired = append(s.retired, retiredFile{recordPath("", number), time.Now()})
}

// retireStrays finds what earlier owners replaced, or stored and never committed.
func (s *Shard) retireStrays() error {
	stored, err := datedFiles(s.dir, "")
	if err != nil {
		return err
	}
	for _, path := range stored {
		if _, current := s.manifest.files[path]; !current {
			s.retired = append(s.retired, retiredFile{path, time.Now()})
		}
	}
	numbers, err := recordNumbers(s.dir)
	for _, number := range numbers {
		if number < s.manifest.checkpoint {
			s.retireRecord(number)
		}
	}
	return err
}

// collect deletes retired files: at once if no snapshot is open, since any
// later one starts from a manifest without them, else after the grace period.
func (s *Shard) collect(now time.Time) error {
	if len(s.retired) == 0 {
		return nil
	}
	cutoff := now.Add(-grace)
	unread := s.lake.hasNoReaders()
	for len(s.retired) > 0 && (unread || s.retired[0].since.Before(cutoff)) {
		path := filepath.Join(s.dir, s.retired[0].path)
		if err := s.discard(path); err != nil {
			return err
		}
		removeIfEmpty(filepath.Dir(path))
		s.retired = s.retired[1:]
	}
	return nil
}

func (l *Lake) hasNoReaders() bool {
	l.probing.Lock() // else one shard's probe would look like a reader to another's
	defer l.probing.Unlock()
	lock, err := lockFile(l.storePath(readersLock), os.O_RDWR, syscall.LOCK_EX|syscall.LOCK_NB)
	return err == nil && lock.Close() == nil
}
