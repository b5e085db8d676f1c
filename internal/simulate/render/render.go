// Package render writes a model's events in Hadoop's formats. Every line of one
// event carries that event's instant, and the bytes do not depend on when they
// are flushed. A file is open only while it is being written to.
package render

import (
	"os"
	"path/filepath"
	"strconv"
	"time"

	"yarnscope/internal/simulate/model"
)

// Version is a Hadoop release line, as major*100 + minor.
type Version int

// The releases whose formats differ.
const (
	Hadoop27  Version = 207
	Hadoop210 Version = 210
	Hadoop32  Version = 302
	Hadoop33  Version = 303
)

var releases = map[Version]string{Hadoop27: "2.7.3", Hadoop210: "2.10.2", Hadoop32: "3.2.4", Hadoop33: "3.3.6"}

// Style is how a cluster's daemons are set up to write.
type Style struct {
	Version   Version
	Fair      bool // the FairScheduler, not the CapacityScheduler
	Audit     bool
	AuditOnly bool // the RM's log has nothing else
	Wrapped   bool // the RM's log is in the resource estimator's format
	Noise     bool // lines that say nothing new
	Zone      *time.Location
}

const (
	rmHost   = "rm1.sim.example"
	clientIP = "192.0.2.10"
	httpPort = "8042"
)

// logName returns the stock name of a daemon's log.
func (s Style) logName(daemon, host string) string {
	product := "hadoop"
	if s.Version < Hadoop32 {
		product = "yarn"
	}
	return product + "-yarn-" + daemon + "-" + host + ".log"
}

// spool gathers the bytes of one file.
type spool struct {
	path    string
	pending []byte
	created bool
}

// errorLatch keeps the first error of many writes, as bufio.Writer does.
type errorLatch struct{ err error }

// Err returns the first error met so far. Nothing is written after it.
func (l *errorLatch) Err() error { return l.err }

// flushOver writes what s has gathered, if that is more than limit bytes.
func (l *errorLatch) flushOver(s *spool, limit int) {
	if len(s.pending) <= limit {
		return
	}
	if l.err == nil {
		l.err = s.write()
	}
	s.pending = s.pending[:0]
}

func (s *spool) write() error {
	if !s.created {
		if err := os.MkdirAll(filepath.Dir(s.path), 0o750); err != nil {
			return err
		}
		s.created = true
	}
	file, err := os.OpenFile(s.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	if _, err := file.Write(s.pending); err != nil {
		_ = file.Close() // the write's error says more
		return err
	}
	return file.Close()
}

func (s *spool) add(parts ...string) {
	for _, part := range parts {
		s.pending = append(s.pending, part...)
	}
}

func number[T ~int | ~int32 | ~int64](n T) string { return strconv.FormatInt(int64(n), 10) }

func resource(r model.Resource) string {
	var buf [48]byte
	text := strconv.AppendInt(append(buf[:0], "<memory:"...), r.MemoryMB, 10)
	text = strconv.AppendInt(append(text, ", vCores:"...), r.VCores, 10)
	return string(append(text, '>'))
}
