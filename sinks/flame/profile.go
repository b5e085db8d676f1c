// Package flame sums call stacks and writes them as flame graphs, folded text or
// pprof profiles.
//
// The same input gives the same bytes. Whatever a frame's name holds, it stays
// text: an SVG is always well formed, loads nothing, and runs one fixed script.
package flame

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
)

// ErrEmpty is returned, with nothing written, for a graph of no stacks.
var ErrEmpty = errors.New("there are no stacks to draw")

// Profile is a set of weighted stacks. The zero value is empty and ready to use.
//
// Weights are floats because a day of a large cluster's CPU time, in nanoseconds,
// overflows an int64. Whole numbers are exact up to 2^53.
type Profile struct {
	// Unit is what weights count: schemas.Nanoseconds, "bytes", or any plural
	// noun. Empty means "samples".
	Unit string

	stacks []weightedStack // in order of arrival, which is the order in memory
	// places finds a stack by its hash, or on a collision by the next free number.
	// Keyed by the stacks themselves, it would read them all again each time it grew.
	places map[uint64]int
}

type weightedStack struct {
	frames string
	weight float64
}

// maxWeight is far above any real weight, and keeps every sum finite.
const maxWeight = 1e30

// Add adds weight to a stack, given root first with semicolons between frames.
// A weight that is not a positive, finite number is ignored.
func (p *Profile) Add(stack string, weight float64) {
	if !(weight > 0) || math.IsInf(weight, 1) {
		return
	}
	stack = cmp.Or(stack, "[unknown]")
	key, place, found := p.find(stack)
	if !found {
		if p.places == nil {
			p.places = map[uint64]int{}
		}
		place = len(p.stacks)
		p.places[key], p.stacks = place, append(p.stacks, weightedStack{frames: stack})
	}
	p.stacks[place].weight += min(weight, maxWeight)
}

var hashSeed = maphash.MakeSeed()

func (p *Profile) find(stack string) (key uint64, place int, found bool) {
	for key = maphash.String(hashSeed, stack); ; key++ {
		if place, found = p.places[key]; !found || p.stacks[place].frames == stack {
			return key, place, found
		}
	}
}

func (p *Profile) weight(stack string) float64 {
	if _, place, found := p.find(stack); found {
		return p.stacks[place].weight
	}
	return 0
}

// Total returns the sum of all weights.
func (p *Profile) Total() float64 {
	var total float64
	for _, stack := range p.stacks {
		total += stack.weight
	}
	return total
}

func (p *Profile) unit() string { return cmp.Or(p.Unit, "samples") }

// sortedStacks returns the stacks that are in any of the profiles.
func sortedStacks(profiles ...*Profile) []string {
	var stacks []string
	for _, p := range profiles {
		for _, stack := range p.stacks {
			stacks = append(stacks, stack.frames)
		}
	}
	slices.Sort(stacks)
	return slices.Compact(stacks)
}

// Skipped counts the lines of folded text that are not STACK COUNT.
type Skipped struct {
	Lines     int64
	FirstLine int64 // counted from 1, or 0
}

const maxLine = 64 << 20

// ReadFolded adds the stacks of folded text. Lines may be unsorted and repeated,
// and counts may have fractions. A line longer than 64 MiB is an error.
func (p *Profile) ReadFolded(r io.Reader) (Skipped, error) {
	var skipped Skipped
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, 256<<10), maxLine)
	number := int64(1)
	for ; lines.Scan(); number++ {
		line := bytes.TrimRight(lines.Bytes(), " \t\r")
		space := bytes.LastIndexByte(line, ' ')
		weight, err := strconv.ParseFloat(string(line[space+1:]), 64)
		switch {
		case err == nil && space > 0 && weight >= 0 && weight <= maxWeight:
			p.Add(string(line[:space]), weight)
		case len(line) > 0 && line[0] != '#':
			skipped.Lines++
			skipped.FirstLine = cmp.Or(skipped.FirstLine, number)
		}
	}
	if err := lines.Err(); err != nil {
		return skipped, fmt.Errorf("read folded stacks at line %d: %w", number, err)
	}
	return skipped, nil
}

// WriteFolded writes a line for each stack, sorted bytewise. The format has no
// escapes, so a control character or invalid byte becomes a visible stand-in.
func (p *Profile) WriteFolded(w io.Writer) error {
	return writeFolded(w, p)
}

// writeFolded writes each stack with its weight in each of the profiles.
func writeFolded(w io.Writer, profiles ...*Profile) error {
	out := bufio.NewWriterSize(w, 64<<10)
	var line []byte
	for _, stack := range sortedStacks(profiles...) {
		line = append(line[:0], printable(stack)...)
		for _, p := range profiles {
			line = strconv.AppendFloat(append(line, ' '), p.weight(stack), 'f', -1, 64)
		}
		line = append(line, '\n')
		if _, err := out.Write(line); err != nil {
			return err
		}
	}
	return out.Flush()
}

// JavaOnly returns the stacks that run Java code, each from its first Java frame
// on. That hides the garbage collector, the compilers and the JVM's start-up
// frames, and keeps the main thread. Given packages, such as "org.apache.hadoop",
// it keeps only stacks with a frame in one of them.
func (p *Profile) JavaOnly(packages ...string) *Profile {
	inPackages := func(frame string) bool {
		function := Function(frame)
		return slices.ContainsFunc(packages, func(name string) bool {
			return strings.HasPrefix(function, strings.TrimSuffix(name, ".")+".")
		})
	}
	return p.rewrite(func(frames []string) []string {
		first := slices.IndexFunc(frames, runsJava)
		if first < 0 || len(packages) > 0 && !slices.ContainsFunc(frames[first:], inPackages) {
			return nil
		}
		return frames[first:]
	})
}

// rewrite returns the profile with each stack changed, or dropped if left empty.
func (p *Profile) rewrite(change func(frames []string) []string) *Profile {
	result := &Profile{Unit: p.Unit}
	var frames []string
	for _, stack := range p.stacks {
		frames = slices.AppendSeq(frames[:0], strings.SplitSeq(stack.frames, ";"))
		if changed := change(frames); len(changed) > 0 {
			result.Add(strings.Join(changed, ";"), stack.weight)
		}
	}
	return result
}
