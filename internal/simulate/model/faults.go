package model

import (
	"slices"

	"yarnscope/schemas"
)

const (
	nodeExpiry = 10 * minute
	nodeRepair = 20 * minute
	faultRetry = 20 * second
)

// planFaults spreads faults over the first four fifths of the run, which keeps
// them clear of the planted slow runs at its end.
func (m *Cluster) planFaults() {
	s := m.settings
	slot := func(i, count int) schemas.Millis {
		span := (s.End - s.Start) * 4 / 5 / schemas.Millis(count)
		return span*schemas.Millis(i) + m.between(span/4, span*3/4)
	}
	for i := range s.LostNodes {
		m.whenPossible(slot(i, s.LostNodes), m.silenceBusyNode)
	}
	restarts := s.ColdStarts + s.Recoveries
	for i := range restarts {
		m.whenPossible(slot(i, restarts), func() bool { return m.stopBusyRM(i >= s.ColdStarts) })
	}
}

// whenPossible repeats fault until it finds something to hit.
func (m *Cluster) whenPossible(delay schemas.Millis, fault func() bool) {
	m.after(delay, func() {
		if m.now < m.settings.End && !fault() {
			m.whenPossible(faultRetry, fault)
		}
	})
}

func (m *Cluster) startNode(node *Node) {
	node.up = true
	m.rm.Capacity = m.rm.Capacity.plus(node.Capacity)
	m.emit(Event{Kind: NodeStarted, Node: node})
	m.emit(Event{Kind: NodeRegistered, Node: node})
}

func runsTask(c *Container) bool    { return c.running() && !c.IsMaster }
func isSheltered(c *Container) bool { return c.Attempt.App.job.sheltered }

func (m *Cluster) silenceBusyNode() bool {
	first := m.random.IntN(len(m.nodes))
	for i := range m.nodes {
		node := m.nodes[(first+i)%len(m.nodes)]
		if !slices.ContainsFunc(node.Containers, runsTask) || slices.ContainsFunc(node.Containers, isSheltered) {
			continue
		}
		for _, c := range slices.Clone(node.Containers) {
			m.settle(c)
		}
		node.up, node.silent = false, true
		m.after(nodeExpiry, func() { m.expire(node) })
		return true
	}
	return false
}

// expire is the RM giving up on a silent node.
func (m *Cluster) expire(node *Node) {
	if !node.silent {
		return
	}
	m.rm.Capacity = m.rm.Capacity.Minus(node.Capacity)
	m.emit(Event{Kind: NodeLost, Node: node})
	lost := slices.Clone(node.Containers)
	// Tasks go first: their master's end would release them for another reason.
	for _, masters := range []bool{false, true} {
		for _, c := range lost {
			if c.IsMaster == masters {
				m.revoke(c, ExitAborted)
			}
		}
	}
	node.silent = false
	m.after(nodeRepair, func() { m.startNode(node) })
}

// stopBusyRM takes the RM down for some seconds, in which the cluster stands still.
func (m *Cluster) stopBusyRM(recovers bool) bool {
	if !slices.ContainsFunc(m.apps, func(app *Application) bool { return slices.ContainsFunc(app.Containers, runsTask) }) {
		return false
	}
	for _, node := range m.nodes {
		m.expire(node)
		for _, c := range slices.Clone(node.Containers) {
			m.settle(c)
		}
	}
	for _, app := range m.apps {
		m.unreserve(app.Attempt)
	}
	m.resumeAt = m.now + m.between(8*second, 20*second)
	m.after(m.settings.Start-m.now, func() { m.startRM(recovers) }) // overdue, so it resumes first
	return true
}

func (m *Cluster) startRM(recovers bool) {
	rm := &m.rm
	rm.StartedAt, rm.Recovered, rm.sequence = m.now, recovers, 0
	if recovers {
		rm.epoch++
		rm.Stored = len(rm.finished) + len(m.apps)
	} else {
		rm.epoch, rm.finished = 0, nil
	}
	m.emit(Event{Kind: RMStarted})
	if !recovers {
		m.abandonAll()
	}
	for _, app := range slices.Concat(rm.finished, m.apps) {
		app.Attempt.issued = 0 // numbers start again in each epoch
		m.emit(Event{Kind: AppRecovered, App: app, Attempt: app.Attempt})
	}
	m.emit(Event{Kind: RMActive})
	for _, node := range m.nodes {
		if node.up {
			m.emit(Event{Kind: NodeRegistered, Node: node})
		}
		for _, c := range node.Containers {
			m.emitContainer(ContainerRecovered, c)
		}
	}
}

// abandonAll is the nodes killing what the new RM knows nothing about.
func (m *Cluster) abandonAll() {
	for _, app := range m.apps {
		app.Attempt.FinalState = StateAbandoned
		for _, c := range app.Containers {
			if c.ReleasedAt == 0 {
				m.exit(c, ExitKilledByRM)
				m.free(c)
			}
		}
		app.State, app.FinalStatus, app.FinishedAt = StateAbandoned, "", 0
		m.emit(Event{Kind: AppAbandoned, App: app})
	}
	m.apps = nil
	for _, queue := range m.queues {
		queue.Active, queue.waiting = 0, nil
	}
}
