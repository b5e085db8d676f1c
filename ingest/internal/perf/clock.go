package perf

import (
	"bytes"
	"math"
	"time"

	"yarnscope/schemas"
)

const second = int64(time.Second)

// No machine has been up for 31 years, so a later reading is CLOCK_REALTIME.
const earliestRealTime = 1_000_000_000 * second

// parseSeconds reads SECONDS.FRACTION as nanoseconds. A float would lose the
// microseconds of a Unix time.
func parseSeconds(text []byte) (int64, bool) {
	whole, fraction, _ := bytes.Cut(text, []byte("."))
	seconds, wholeOK := parseDecimal(whole)
	nanos, fractionOK := parseDecimal(fraction)
	if !wholeOK || !fractionOK || len(fraction) > 9 || seconds >= math.MaxInt64/second {
		return 0, false
	}
	for range 9 - len(fraction) {
		nanos *= 10
	}
	return seconds*second + nanos, true
}

// readComment takes the clock's offset from
//
//	# reference time: DATE TIME = SECONDS (TOD) = SECONDS (CLOCK)
func (p *Parser) readComment(line []byte) {
	if hasPrefix(line, "# captured on") {
		p.State.ClockOffset = 0 // another recording begins, perhaps of another boot
	}
	if !hasPrefix(line, "# reference time:") {
		return
	}
	before, after, _ := bytes.Cut(line, []byte(" (TOD) = "))
	_, wallText := lastWord(before)
	clockText, _ := firstWord(after)
	wall, wallOK := parseSeconds(wallText)
	clock, clockOK := parseSeconds(clockText)
	if !wallOK || !clockOK {
		p.report(p.malformed(0, 0, "reference time is not SECONDS (TOD) = SECONDS (CLOCK)", line))
		return
	}
	p.State.ClockOffset = wall - clock
}

// task completes a header's Task with its wall time.
func (p *Parser) task(h *header) Task {
	task := h.Task
	switch {
	case task.Clock >= earliestRealTime:
		task.Wall = task.Clock
	case task.Clock != schemas.Absent && p.State.ClockOffset != 0:
		task.Wall = max(task.Clock+p.State.ClockOffset, 0)
	case h.timeOfDay != nil && p.zone != nil:
		if at, err := time.ParseInLocation(time.DateTime, string(h.timeOfDay), p.zone); err == nil {
			task.Wall = at.UnixNano()
		}
	}
	return task
}
