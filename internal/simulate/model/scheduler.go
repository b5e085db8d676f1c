package model

import (
	"slices"

	"yarnscope/schemas"
)

const (
	epochShift = 40

	maxBackoffSteps       = 30
	refusalsBeforePreempt = 5
)

func (m *Cluster) askForMaster(a *Attempt, delay schemas.Millis) {
	m.after(delay, func() {
		if a.FinalState != "" {
			return
		}
		node := m.findRoom(masterSize, a.App.job.sheltered)
		if node == nil {
			m.askForMaster(a, m.backoff(a))
			return
		}
		a.Master = m.newContainer(a, node, masterSize)
		a.Master.IsMaster = true
		m.allocate(a.Master)
	})
}

// askForTask asks for one container, unless the attempt has all that it can use.
func (m *Cluster) askForTask(a *Attempt, delay schemas.Millis) {
	if a.asking || a.waiting == 0 || a.held >= a.width() {
		return
	}
	a.asking = true
	m.after(delay, func() {
		a.asking = false
		if a.working() {
			m.askForTask(a, m.serve(a))
		}
	})
}

func (a *Attempt) width() int {
	width := a.App.job.stages[a.stage].width
	if a.App.Plant == SlowFewerContainers {
		return max(1, width*3/8)
	}
	return width
}

// serve tries to give a task a container, and returns the time until the next try.
func (m *Cluster) serve(a *Attempt) schemas.Millis {
	job := a.App.job
	size := job.stages[a.stage].size
	c := a.reserved
	if c != nil && c.Node.fits(size) && m.chance(0.5) {
		a.reserved = nil // fulfilled, under the reservation's id
	} else {
		node := m.findRoom(size, job.sheltered)
		if node == nil {
			m.makeRoom(a, size)
			return m.backoff(a)
		}
		m.unreserve(a)
		if c == nil && !job.opportunistic && m.chance(m.settings.FailureRate/2) {
			m.reserve(a, node, size)
			return m.between(second, 3*second)
		}
		c = m.newContainer(a, node, size)
	}
	c.Priority = job.stages[a.stage].priority
	c.Opportunistic = job.opportunistic
	c.Locality = pick(m.random, "NODE_LOCAL", "NODE_LOCAL", "NODE_LOCAL", "RACK_LOCAL", "OFF_SWITCH")
	c.surplus = !job.sheltered && !job.opportunistic && m.chance(m.settings.FailureRate/2)
	a.waiting--
	a.held++
	m.allocate(c)
	return m.between(0, 40)
}

func (m *Cluster) backoff(a *Attempt) schemas.Millis {
	a.refusals++
	return m.between(second/2, second) * schemas.Millis(min(a.refusals, maxBackoffSteps))
}

// findRoom returns a random node that has room for size, or nil.
func (m *Cluster) findRoom(size Resource, avoidBad bool) *Node {
	first := m.random.IntN(len(m.nodes))
	for i := range m.nodes {
		if node := m.nodes[(first+i)%len(m.nodes)]; node.fits(size) && (!avoidBad || !node.bad) {
			return node
		}
	}
	return nil
}

// makeRoom is the scheduler's answer to a full cluster: a reservation, and for
// production work that has waited, an ad-hoc task's container.
func (m *Cluster) makeRoom(a *Attempt, size Resource) {
	job, node := a.App.job, pick(m.random, m.nodes...)
	if !node.up || job.opportunistic || job.sheltered && node.bad {
		return
	}
	if a.reserved == nil {
		m.reserve(a, node, size)
	}
	if job.queue != productionQueue || a.refusals < refusalsBeforePreempt {
		return
	}
	for _, c := range slices.Backward(node.Containers) {
		if c.running() && !c.IsMaster && !c.Opportunistic && c.Attempt.App.job.queue == adHocQueue {
			m.revoke(c, ExitPreempted)
			return
		}
	}
}

func (m *Cluster) reserve(a *Attempt, node *Node, size Resource) {
	a.reserved = m.newContainer(a, node, size)
	m.emitContainer(ContainerReserved, a.reserved)
}

func (m *Cluster) unreserve(a *Attempt) {
	if a.reserved != nil {
		m.emitContainer(ContainerUnreserved, a.reserved)
		a.reserved = nil
	}
}

func (m *Cluster) newContainer(a *Attempt, node *Node, size Resource) *Container {
	a.issued++
	id := schemas.ContainerID{Application: a.App.ID, Attempt: a.Number, Number: m.rm.epoch<<epochShift | a.issued}
	return &Container{
		ID: id, Text: id.String(), Attempt: a, Node: node, Size: size,
		Locality: "OFF_SWITCH", ExitStatus: ExitUnknown, PID: 2000 + m.random.Int64N(60000),
	}
}

// hold and free keep the books of the node, the queue and the cluster.
func (m *Cluster) hold(c *Container) {
	queue := c.Attempt.App.Queue
	c.Node.Containers = append(c.Node.Containers, c)
	c.Node.Used, queue.Used, m.rm.Used = c.Node.Used.plus(c.Size), queue.Used.plus(c.Size), m.rm.Used.plus(c.Size)
	queue.Containers++
}

func (m *Cluster) free(c *Container) {
	queue := c.Attempt.App.Queue
	c.Node.Containers = slices.DeleteFunc(c.Node.Containers, func(other *Container) bool { return other == c })
	c.Node.Used, queue.Used, m.rm.Used = c.Node.Used.Minus(c.Size), queue.Used.Minus(c.Size), m.rm.Used.Minus(c.Size)
	queue.Containers--
}
