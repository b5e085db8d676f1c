package perf

import (
	"bytes"

	"yarnscope/schemas"
)

// cacheBudget bounds the bytes of remembered names. When it is spent the cache
// starts afresh, which costs little because the hot frames return at once.
const (
	cacheBudget        = 8 << 20
	cacheEntryOverhead = 48
)

// namer turns frame lines into the names of folded text. A profile repeats few
// lines very many times, so names are remembered by raw line, less the address,
// which differs between processes that run the same code.
type namer struct {
	options    Options
	javaNames  map[string]string // a line is named differently in a thread called java
	otherNames map[string]string
	cacheBytes int
	scratch    []byte

	// Of the sample being read.
	names map[string]string
	java  bool
	pid   int64
}

func newNamer(options Options) namer {
	return namer{options: options, javaNames: map[string]string{}, otherNames: map[string]string{}}
}

func (n *namer) begin(task *Task) {
	n.pid, n.java, n.names = task.PID, hasPrefix(task.Thread, "java"), n.otherNames
	if n.java {
		n.names = n.javaNames
	}
}

// name names a line. The name is empty for a frame that folded text leaves out,
// and holds semicolons for a chain of inlined calls.
func (n *namer) name(line []byte) (name string, isFrame bool) {
	key := afterAddress(line)
	if name, known := n.names[string(key)]; known {
		return name, true
	}
	f, ok := parseFrame(line)
	if !ok {
		return "", false
	}
	needsAddress := n.resolve(&f) || n.options.Addresses && bytes.Contains(f.symbol, unknownBytes)
	n.scratch = n.appendChain(n.scratch[:0], &f)
	name = string(n.scratch)
	if key != nil && f.hasModule && !needsAddress {
		n.remember(key, name)
	}
	return name, true
}

// afterAddress returns what follows a frame's address, or nil if it has none.
func afterAddress(line []byte) []byte {
	line = trimLeft(line)
	for i, c := range line {
		if !isHexDigit[c] {
			if c == ' ' && i <= maxHexDigits {
				return line[i:]
			}
			break
		}
	}
	return nil
}

// resolve reports whether the frame is one for Options.Resolve to name.
func (n *namer) resolve(f *frame) bool {
	if n.options.Resolve == nil || string(f.symbol) != unknown {
		return false
	}
	pid, isJIT := f.jitPID()
	if !isJIT {
		return false
	}
	if n.pid != schemas.Absent {
		pid = n.pid // the map is named for the pid within the process's own namespace
	}
	if symbol, found := n.options.Resolve(pid, f.address); found {
		f.symbol = symbol
	}
	return true
}

func (n *namer) remember(key []byte, name string) {
	if n.cacheBytes > cacheBudget {
		clear(n.javaNames)
		clear(n.otherNames)
		n.cacheBytes = 0
	}
	n.names[string(key)] = name
	n.cacheBytes += len(key) + len(name) + cacheEntryOverhead
}
