package estimate

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// Size is one kind of container, and the size to ask for instead. What was not measured is nil.
type Size struct {
	Role              string `json:"role"` // master or task
	Resource                 // as asked for in the latest run
	Containers        int64  `json:"containers"`
	Measured          int64  `json:"measured_containers"`
	MemoryKilled      int64  `json:"memory_killed_containers"`
	PeakUsedMB        *int64 `json:"peak_used_mb"`
	RecommendedMB     *int64 `json:"recommended_mb"`
	RecommendedVCores *int64 `json:"recommended_vcores"`

	kind kind
}

// kindsOf returns the applications' kinds of container, the one that held most memory first.
func kindsOf(applications []*application) []kind {
	held := map[kind]float64{}
	for _, a := range applications {
		for _, g := range a.groups {
			held[g.kind] += float64(g.MemoryMB) * g.heldMillis
		}
	}
	return slices.SortedFunc(maps.Keys(held), func(a, b kind) int {
		return cmp.Or(cmp.Compare(held[b], held[a]), cmp.Compare(b.role(), a.role()),
			cmp.Compare(b.MemoryMB, a.MemoryMB), cmp.Compare(b.VCores, a.VCores))
	})
}

func (k kind) role() string {
	if k.master {
		return "master"
	}
	return "task"
}

func recommendSizes(b basis, options Options) (sizes []Size) {
	kinds := kindsOf(b.latest().applications)
	for _, k := range kinds {
		sizes = append(sizes, recommendSize(k, evidenceFor(k, kinds, b.measured), options))
	}
	return sizes
}

// evidenceFor returns the groups that tell about a kind. If it is the only one
// in its role, those that had the role at another size do too.
func evidenceFor(k kind, current []kind, runs []*run) (groups []group) {
	alone := !slices.ContainsFunc(current, func(other kind) bool { return other.master == k.master && other != k })
	for _, r := range runs {
		for _, a := range r.applications {
			for _, g := range a.groups {
				if g.kind == k || alone && g.master == k.master {
					groups = append(groups, g)
				}
			}
		}
	}
	return groups
}

func recommendSize(k kind, evidence []group, options Options) Size {
	size := Size{Role: k.role(), Resource: k.Resource, kind: k}
	var peakMB, killedAtMB int64
	var cpuMillis, usedCoreMillis float64
	for _, g := range evidence {
		size.Containers += g.containers
		size.MemoryKilled += g.memoryKilled
		if g.peakMB.Valid {
			size.Measured, peakMB = size.Measured+g.containers, max(peakMB, g.peakMB.V)
		}
		if g.memoryKilled > 0 {
			killedAtMB = max(killedAtMB, g.MemoryMB+1) // it needed more, whatever its last reading was
		}
		cpuMillis, usedCoreMillis = cpuMillis+g.cpuMillis, usedCoreMillis+g.usedCoreMillis
	}
	if size.Measured > 0 {
		size.PeakUsedMB = &peakMB
	}
	// A kill leaves a reading even where use is not logged. Alone, it is no reason to ask for less.
	if size.Measured > size.MemoryKilled || killedAtMB > k.MemoryMB {
		neededMB := int64(math.Ceil(float64(max(peakMB, killedAtMB, 1))*(1+options.SizeHeadroom) - 1e-6))
		size.RecommendedMB = new(ceilDiv(neededMB, int64(options.SizeStepMB)) * int64(options.SizeStepMB))
		if neededMB <= k.MemoryMB { // rounding is no reason to ask for more
			size.RecommendedMB = new(min(*size.RecommendedMB, k.MemoryMB))
		}
	}
	if cpuMillis > 0 {
		size.RecommendedVCores = new(max(int64(math.Ceil(usedCoreMillis/cpuMillis-1e-6)), 1))
	}
	return size
}
