package lake

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"time"
)

// ErrFenced means that another writer has claimed the shard since this one did.
var ErrFenced = errors.New("another writer has taken over the shard")

const (
	ownerPrefix  = "owner-"
	fencedPrefix = "fenced-"
)

// Shard is one shard of a lake, owned for writing. After any error it must be
// closed, and may be claimed again. It is not safe for concurrent use.
//
// Every change that others could see is a link or rename into or out of the
// owner's private folder. A new owner removes that folder, so the file system
// itself refuses whatever a frozen owner tries when it wakes.
type Shard struct {
	lake     *Lake
	disk     disk
	number   int
	dir      string
	private  string
	manifest *manifest
	retired  []retiredFile
	scratch  int // counts names in private
}

// Claim takes a shard over from any earlier owner, and completes that owner's
// last commit if it was cut short.
func (l *Lake) Claim(shard int) (*Shard, error) {
	dir := shardFolder(l.dir, shard)
	s := &Shard{lake: l, disk: l.disk, number: shard, dir: dir, private: filepath.Join(dir, ownerPrefix+rand.Text()[:12])}
	if err := s.claim(); err != nil {
		return nil, errors.Join(s.explain(err), s.disk.removeAll(s.private))
	}
	return s, nil
}

func (s *Shard) claim() (err error) {
	if err := s.disk.makeFolder(filepath.Join(s.dir, commitsFolder)); err != nil {
		return err
	}
	if err := s.disk.makeFolder(s.private); err != nil {
		return err
	}
	if err := s.fenceOthers(); err != nil {
		return err
	}
	if s.manifest, err = readManifest(s.dir); err != nil {
		return err
	}
	if err := cmp.Or(checkNoRecordIsLost(s.lake.dir, s.number), s.checkSizes()); err != nil {
		return err
	}
	// The empty commit takes the number that a link already under way could still win.
	if err := s.append(&record{Progress: s.manifest.Progress}); err != nil {
		return err
	}
	if err := s.reconcile(); err != nil {
		return err
	}
	if err := s.retireStrays(); err != nil {
		return err
	}
	return s.collect(time.Now())
}

func (s *Shard) fenceOthers() error {
	owners, err := namesWithPrefix(s.dir, ownerPrefix)
	if err != nil {
		return err
	}
	for _, name := range owners {
		if path := filepath.Join(s.dir, name); path != s.private {
			// Renaming is atomic; removing file by file is not.
			if err := s.disk.rename(path, filepath.Join(s.dir, fencedPrefix+name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	fenced, err := namesWithPrefix(s.dir, fencedPrefix)
	for _, name := range fenced {
		err = errors.Join(err, s.disk.removeAll(filepath.Join(s.dir, name)))
	}
	return err
}

func (s *Shard) checkSizes() error {
	for path, file := range s.manifest.files {
		if err := checkSize(filepath.Join(s.dir, path), &file); err != nil {
			return err
		}
	}
	return nil
}

// Files yields the committed files, in no order.
func (s *Shard) Files() iter.Seq[File] { return maps.Values(s.manifest.files) }

// Find returns the committed file with like's table, day and name.
func (s *Shard) Find(like File) (File, bool) {
	file, present := s.manifest.files[like.storePath()]
	return file, present
}

// Progress returns what the last commit recorded.
func (s *Shard) Progress() Progress { return s.manifest.Progress }

// Commits returns the number of the last commit.
func (s *Shard) Commits() int64 { return s.manifest.number }

// Tidy deletes replaced files that no query can be reading. Commits do so too.
func (s *Shard) Tidy() error { return s.explain(s.collect(time.Now())) }

// Close gives the shard up, and drops whatever was not committed.
func (s *Shard) Close() error { return s.disk.removeAll(s.private) }

func (s *Shard) scratchPath() string {
	s.scratch++
	return filepath.Join(s.private, strconv.Itoa(s.scratch))
}

// explain reports any failure of an owner that was fenced as that.
func (s *Shard) explain(err error) error {
	if err == nil {
		return nil
	}
	if _, statErr := os.Stat(s.private); errors.Is(err, fs.ErrNotExist) && errors.Is(statErr, fs.ErrNotExist) {
		err = ErrFenced
	}
	return fmt.Errorf("shard %d: %w", s.number, err)
}
