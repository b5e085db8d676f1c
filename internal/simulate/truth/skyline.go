package truth

import (
	"cmp"
	"slices"

	"yarnscope/schemas"
)

type level struct{ memoryMB, vcores, containers int64 }

// A step is a level from an instant on, or a change of level at that instant.
type step struct {
	at schemas.Millis
	level
}

// skyline sums changes into steps that each differ from the one before; the last
// is zero. The changes of one millisecond act together, so a release and an
// allocation in it make no peak.
func skyline(changes []step) []step {
	slices.SortFunc(changes, func(a, b step) int { return cmp.Compare(a.at, b.at) })
	var steps []step
	var current, shown level
	for i, change := range changes {
		current.memoryMB += change.memoryMB
		current.vcores += change.vcores
		current.containers += change.containers
		if lastOfInstant := i+1 == len(changes) || changes[i+1].at != change.at; lastOfInstant && current != shown {
			steps, shown = append(steps, step{change.at, current}), current
		}
	}
	return steps
}
