package model

// XLearning is the type of an ML job's application.
const XLearning = "XLearning"

// The roles of an ML job's containers.
const (
	RoleServer = "ps"
	RoleChief  = "chief"
	RoleWorker = "worker"
)

const (
	mlServers, mlWorkers = 2, 4
	mlInterval           = 15 * second
	serverUsage          = 0.3 // of a worker's, which earns XLearning's warning
)

// planMLJob submits the job two hours before the end, or at once in a shorter run.
func (m *Cluster) planMLJob() {
	const tasks = mlServers + mlWorkers
	train := &job{framework: XLearning, user: "ml", queue: analyticsQueue, usage: 0.8, sheltered: true, stages: []stage{
		{tasks: tasks, width: tasks, size: m.fit(Resource{12288, 4}), length: 25 * minute, priority: 1},
	}}
	m.after(max(minute, m.settings.End-m.settings.Start-2*hour), func() { m.submitNamed(namedJob{"ctr wide-and-deep", train}) })
}

// takeRole makes the first containers to start the servers, and the next the chief.
func takeRole(c *Container) {
	switch a := c.Attempt; {
	case a.roles < mlServers:
		c.Role, c.usage = RoleServer, c.usage*serverUsage
	case a.roles == mlServers:
		c.Role = RoleChief
	default:
		c.Role = RoleWorker
	}
	c.Attempt.roles++
}
