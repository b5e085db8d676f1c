package capture

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"syscall"
	"time"

	"yarnscope/ingest/internal/perf"
)

// A jvm is a Java process, whose compiled code perf can name only through a map.
type jvm struct {
	process
	framePointers bool
	user          int
	mapPaths      []string // within its own root, and once it has exited

	mutex   sync.Mutex
	askedAt time.Duration // its age when it was last asked for a map
	ownsMap bool          // no other tool wrote one first
	problem string        // with the last request
	seenAt  time.Time     // guarded by the Sampler's mutex
}

// newJVM returns nil for any other process, and for a JVM that is still starting.
func newJVM(fs procFS, p process) *jvm {
	users := fs.status(p.pid, "Uid")
	if len(users) < 2 || !bytes.Contains(fs.read(p.pid, "maps"), []byte("/libjvm.so")) {
		return nil
	}
	option := []byte("-XX:+PreserveFramePointer")
	j := &jvm{process: p, framePointers: bytes.Contains(fs.read(p.pid, "cmdline"), option) || bytes.Contains(fs.read(p.pid, "environ"), option)}
	j.user, _ = strconv.Atoi(users[1])
	j.mapPaths = []string{fs.path(p.pid, "root"+mapPath(p.pid)), mapPath(p.pid)}
	if pids := fs.status(p.pid, "NSpid"); len(pids) > 1 { // in Docker
		inner, _ := strconv.Atoi(pids[len(pids)-1])
		j.mapPaths = []string{fs.path(p.pid, "root"+mapPath(inner))}
	}
	_, err := os.Lstat(j.mapPaths[0])
	j.ownsMap = errors.Is(err, os.ErrNotExist)
	return j
}

func mapPath(pid int) string { return fmt.Sprintf("/tmp/perf-%d.map", pid) }

// refreshMap has the JVM write its map, if forced or due. A JVM compiles less and
// less as it ages, and jcmd costs more than sampling does, so the pauses grow.
func (j *jvm) refreshMap(ctx context.Context, fs procFS, force bool) {
	const youngest, longestPause, patience = 5 * time.Second, 10 * time.Minute, 15 * time.Second
	j.mutex.Lock()
	defer j.mutex.Unlock()
	age := fs.uptime() - j.start
	if due := age >= youngest && age >= min(3*j.askedAt, j.askedAt+longestPause); !force && !due || ctx.Err() != nil || !fs.lives(j.identity) {
		return
	}
	j.askedAt = age
	if !catchesQuit(fs, j.pid) {
		j.problem = "jcmd's signal would end the JVM; start it without -Xrs"
		return
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	// Not the JVM's own jcmd: a job's files must never run as the agent's user.
	output, err := tool(ctx, "jcmd", "-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", strconv.Itoa(j.pid), "Compiler.perfmap").CombinedOutput()
	switch {
	case errors.Is(err, exec.ErrNotFound):
		j.problem = "jcmd is not on PATH; install a JDK, 17 or later"
	case bytes.Contains(output, []byte("Unknown diagnostic command")):
		j.problem = "the JVM is older than 17; have perf-map-agent write " + mapPath(j.pid)
	case err != nil:
		j.problem = fmt.Sprintf("jcmd failed (%v: %s); run as root or as the JVM's user", err, excerpt(output))
	default:
		j.problem = ""
	}
}

func catchesQuit(fs procFS, pid int) bool {
	for _, mask := range fs.status(pid, "SigCgt") {
		caught, _ := strconv.ParseUint(mask, 16, 64)
		return caught&(1<<(syscall.SIGQUIT-1)) != 0
	}
	return false
}

// readMap returns nil if there is none. Anyone can write to /tmp, so it takes
// only a plain file of the JVM's user or of root, written since the JVM began.
func (j *jvm) readMap(fs procFS) *perf.JITMap {
	const largest = 256 << 20
	began := time.Now().Add(j.start - fs.uptime() - time.Second)
	for _, path := range j.mapPaths {
		file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
		if err != nil {
			continue
		}
		var text []byte
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() && info.ModTime().After(began) && j.owns(info) {
			text, _ = io.ReadAll(io.LimitReader(file, largest)) // a part names some frames
		}
		if _ = file.Close(); len(text) > 0 {
			symbols, _ := perf.ParseJITMap(text)
			return symbols
		}
	}
	return nil
}

func (j *jvm) owns(info os.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && (stat.Uid == 0 || int(stat.Uid) == j.user)
}

// notes says what keeps the JVM's stacks from being whole.
func (j *jvm) notes(hasMap bool) (notes []string) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	application := j.container.Application.String()
	if !j.framePointers {
		notes = append(notes, "a JVM of "+application+" keeps no frame pointers, so its Java stacks are cut short; add -XX:+PreserveFramePointer to the job's Java options")
	}
	if !hasMap && j.problem != "" {
		notes = append(notes, "Java frames of "+application+" have no names: "+j.problem)
	}
	return notes
}

// removeMap deletes the map that refreshMap caused, unless the pid is in use.
func (j *jvm) removeMap(fs procFS) {
	if _, inUse := fs.stat(j.pid); j.ownsMap && !inUse {
		_ = os.Remove(mapPath(j.pid)) // there may be none
	}
}
