package perf

import (
	"bytes"
	"cmp"
	"slices"
	"sort"
)

// JITMap names the compiled code of one process. It is safe for concurrent use.
type JITMap struct {
	ranges []codeRange // by start
}

type codeRange struct {
	start, end uint64
	reach      uint64 // the highest end of this range and all before it
	line       int
	symbol     []byte
}

// ParseJITMap reads a perf-PID.map as jcmd or perf-map-agent writes it, one
// START SIZE NAME to a line, and counts the lines that are not. A last line
// without its newline is among those: the JVM is still writing it. The map keeps
// a reference to text.
func ParseJITMap(text []byte) (m *JITMap, malformed int) {
	m = &JITMap{}
	for line := range bytes.Lines(text) {
		startText, rest := firstWord(trimLeft(trimRight(line)))
		sizeText, symbol := firstWord(rest)
		start, startOK := parseHex(bytes.TrimPrefix(startText, []byte("0x")))
		size, sizeOK := parseHex(bytes.TrimPrefix(sizeText, []byte("0x")))
		if startOK && sizeOK && len(symbol) > 0 && hasSuffix(line, "\n") {
			m.ranges = append(m.ranges, codeRange{start: start, end: start + size, line: len(m.ranges), symbol: symbol})
		} else if len(startText) > 0 {
			malformed++
		}
	}
	slices.SortFunc(m.ranges, func(a, b codeRange) int { return cmp.Compare(a.start, b.start) })
	var reach uint64
	for i := range m.ranges {
		reach = max(reach, m.ranges[i].end)
		m.ranges[i].reach = reach
	}
	return m, malformed
}

// Lookup returns the symbol at an address. Where ranges overlap the latest line
// wins, since a JVM reuses the memory of code that it has discarded.
func (m *JITMap) Lookup(address uint64) (symbol []byte, found bool) {
	latest := -1
	after := sort.Search(len(m.ranges), func(i int) bool { return m.ranges[i].start > address })
	for i := after - 1; i >= 0 && m.ranges[i].reach > address; i-- {
		if r := &m.ranges[i]; address < r.end && r.line > latest {
			latest, symbol = r.line, r.symbol
		}
	}
	return symbol, latest >= 0
}
