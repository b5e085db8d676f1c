package perf

import (
	"bytes"

	"yarnscope/schemas"
)

const unknown = "[unknown]"

var unknownModule = []byte(unknown)

// frame is a line of a call graph: ADDRESS SYMBOL[+0xOFFSET] (MODULE).
type frame struct {
	addressText []byte
	address     uint64
	symbol      []byte
	module      []byte
}

func parseFrame(line []byte) (f frame, ok bool) {
	text, module, hasModule := cutParenthesised(line)
	f.addressText, f.symbol = firstWord(trimLeft(text))
	f.module = bytes.TrimSuffix(module, []byte(" (deleted)"))
	f.address, ok = parseHex(f.addressText)
	if !hasModule {
		// Perf prints none if not asked to, or for an inlined frame with -F +srcline.
		f.module = unknownModule
		ok = ok && line[0] == '\t' && len(f.symbol) > 0
	}
	if plus := bytes.LastIndexByte(f.symbol, '+'); plus >= 0 && hasPrefix(f.symbol[plus:], "+0x") {
		if _, isOffset := parseHex(f.symbol[plus+len("+0x"):]); isOffset {
			f.symbol = f.symbol[:plus]
		}
	}
	return f, ok
}

// cutParenthesised splits "TEXT (INSIDE)", where both may hold parentheses.
func cutParenthesised(line []byte) (text, inside []byte, found bool) {
	if !hasSuffix(line, ")") {
		return line, nil, false
	}
	depth := 0
	for i := len(line) - 1; i > 0; i-- {
		switch line[i] {
		case ')':
			depth++
		case '(':
			depth--
		}
		if depth == 0 {
			if line[i-1] != ' ' {
				break
			}
			return line[:i-1], line[i+1 : len(line)-1], true
		}
	}
	return line, nil, false
}

// isSourceLine recognises what -F +srcline puts under a frame: an indented
// FILE:LINE or MODULE[ADDRESS], perhaps followed by a remark in parentheses.
func isSourceLine(line []byte) bool {
	location, _, _ := cutParenthesised(line)
	colon := bytes.LastIndexByte(location, ':')
	_, numbered := parseDecimal(location[colon+1:])
	return hasPrefix(line, "  ") && (colon >= 0 && numbered || hasSuffix(location, ":?") || hasSuffix(location, "]"))
}

// jitPID returns the process whose /tmp/perf-PID.map is the frame's module.
func (f *frame) jitPID() (int64, bool) {
	_, name, _ := bytes.Cut(f.module, []byte("/tmp/perf-"))
	digits, _, isMap := bytes.Cut(name, []byte(".map"))
	pid, ok := parseDecimal(digits)
	return pid, ok && isMap
}

func (f *frame) inKernel() bool {
	return (hasPrefix(f.module, "[") || hasSuffix(f.module, "vmlinux")) && !bytes.Contains(f.module, []byte("unknown"))
}

// cacheBudget bounds the bytes of remembered names. When it is spent the cache
// starts afresh, which costs little because the hot frames return at once.
const (
	cacheBudget        = 8 << 20
	cacheEntryOverhead = 48
)

// namer turns frame lines into the names of folded text. A profile repeats few
// lines very many times, so names are remembered by raw line.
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

func (n *namer) recall(line []byte) (string, bool) {
	name, ok := n.names[string(line)]
	return name, ok
}

// lone names the frame that ends a header, if that is what the text is. It may
// be a tracepoint's payload instead.
func (n *namer) lone(text []byte) string {
	if !hasSuffix(text, ")") || IsHeader(text) {
		return ""
	}
	name, ok := n.recall(text)
	if !ok {
		name, _ = n.learn(text)
	}
	return name
}

// learn names a line. The name is empty for a frame that folded text leaves out,
// and holds semicolons for a chain of inlined calls.
func (n *namer) learn(line []byte) (name string, isFrame bool) {
	f, ok := parseFrame(line)
	if !ok {
		return "", false
	}
	lasting := !n.resolve(&f)
	n.scratch = n.appendChain(n.scratch[:0], &f)
	name = string(n.scratch)
	if lasting {
		n.remember(line, name)
	}
	return name, true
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

func (n *namer) remember(line []byte, name string) {
	if n.cacheBytes > cacheBudget {
		clear(n.javaNames)
		clear(n.otherNames)
		n.cacheBytes = 0
	}
	n.names[string(line)] = name
	n.cacheBytes += len(line) + len(name) + cacheEntryOverhead
}
