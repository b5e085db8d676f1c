package schemas

import (
	"fmt"
	"math"
	"slices"
)

// Upper bounds, far above real use, that keep sums within 64 bits.
const (
	maxSize    = 1 << 30 // MiB or vcores of one container
	maxReading = 1 << 50 // bytes, CPU or stack weight of one event
)

// RejectInvalid turns each event that no row could hold into a Reject, so that
// a faulty producer cannot damage the lake.
func (b *Batch) RejectInvalid() {
	var refused []Reject
	b.Facts = keepValid(b.Facts, (*Fact).Valid, &refused)
	b.Usage = keepValid(b.Usage, (*Usage).Valid, &refused)
	b.Stacks = keepValid(b.Stacks, (*Stack).valid, &refused)
	b.NodeEvents = keepValid(b.NodeEvents, (*NodeEvent).valid, &refused)
	b.Metrics = keepValid(b.Metrics, (*Metric).valid, &refused)
	b.Rejects = keepValid(b.Rejects, (*Reject).valid, &refused)
	b.Sources = keepValid(b.Sources, (*Source).valid, &refused)
	b.Gaps = keepValid(b.Gaps, (*Gap).valid, &refused)
	b.Rejects = append(b.Rejects, refused...)
}

func keepValid[E any](events []E, valid func(*E) bool, refused *[]Reject) []E {
	kept := 0
	for i := range events {
		if !valid(&events[i]) {
			text, _ := CleanText(fmt.Sprintf("%T%+v", events[i], events[i]), MaxText)
			*refused = append(*refused, Reject{Reason: "an event holds an impossible id, time, number or text", RawText: text})
			continue
		}
		if kept != i {
			events[kept] = events[i]
		}
		kept++
	}
	return events[:kept]
}

// Valid reports whether f has a known attribute, and a subject and value that suit it.
func (f *Fact) Valid() bool {
	if f.Trust == 0 || !f.Subject.names(f.Attribute.Scope()) {
		return false
	}
	switch f.Attribute.Preference() {
	case EarliestTime, LatestTime:
		return Millis(f.Number).Valid()
	case LongestText:
		return f.Text != "" && storable(f.Text) && f.validRecord()
	case LeastNumber, GreatestNumber:
		switch f.Attribute {
		case ContainerMemoryMB, ContainerVCores:
			return f.Number >= 0 && f.Number <= maxSize
		case AppState:
			return State(f.Number).String() != ""
		default:
			return true
		}
	}
	return false
}

func (id ContainerID) names(scope Scope) bool {
	if !Millis(id.Application.ClusterTime).Valid() || id.Application.Sequence < 0 {
		return false
	}
	switch scope {
	case ApplicationScope:
		return id.Attempt == 0 && id.Number == 0
	case AttemptScope:
		return id.Attempt > 0 && id.Number == 0
	case ContainerScope:
		return id.Attempt > 0 && id.Number > 0 && id.InEpoch() > 0
	}
	return false
}

// Valid reports whether u names a container and a time, and its readings are possible.
func (u *Usage) Valid() bool {
	return u.Container.names(ContainerScope) && u.At.Valid() &&
		min(u.UsedBytes, u.VirtualBytes, u.CPUMilliPercent) >= Absent &&
		max(u.UsedBytes, u.VirtualBytes, u.CPUMilliPercent) <= maxReading
}

func (s *Stack) valid() bool {
	return (s.Container == ContainerID{} || s.Container.names(ContainerScope)) &&
		s.StartsAt.Valid() && s.EndsAt.Valid() && s.StartsAt <= s.EndsAt &&
		min(s.Samples, s.Weight) >= 0 && max(s.Samples, s.Weight) <= maxReading &&
		allStorable(s.Host, s.Capture, s.Kind, s.Thread, s.Frames, s.WeightUnit)
}

func (e *NodeEvent) valid() bool {
	return e.At.Valid() && min(e.Port, e.MemoryMB, e.VCores) >= Absent && allStorable(e.Host, e.Event, e.Reason)
}

func (m *Metric) valid() bool {
	return (m.At == 0 || m.At.Valid()) && !math.IsNaN(m.Value) && allStorable(m.Host, m.Bean, m.Name)
}

func (r *Reject) valid() bool {
	return (r.At == 0 || r.At.Valid()) && allStorable(r.Host, r.Source, r.Reason, r.RawText)
}

func (s *Source) valid() bool {
	return s.ReportedAt.Valid() && (s.LastEventAt == 0 || s.LastEventAt.Valid()) &&
		allStorable(s.Host, s.Name, s.Format, s.Problem)
}

func (g *Gap) valid() bool { return g.NoticedAt.Valid() && allStorable(g.Host, g.Source, g.Reason) }

func storable(text string) bool { return len(text) <= MaxText && isClean(text) }

func allStorable(texts ...string) bool {
	return !slices.ContainsFunc(texts, func(text string) bool { return !storable(text) })
}

// ValidCluster reports whether name can be a cluster's.
func ValidCluster(name string) bool { return name != "" && len(name) <= 200 && isClean(name) }
