package render

import (
	"strconv"

	"yarnscope/internal/simulate/model"
)

func (l *RMLog) containerEvent(e model.Event) {
	c := e.Container
	switch e.Kind {
	case model.ContainerReserved:
		l.reserved(c)
	case model.ContainerUnreserved:
		l.transition(c, "RESERVED", "KILLED")
	case model.ContainerAllocated:
		if c.Opportunistic {
			l.allocatedOpportunistic(c)
		} else {
			l.allocated(c, e.RM)
		}
	case model.ContainerAcquired:
		l.acquired(c)
	case model.ContainerCreated:
		if c.IsMaster {
			l.noise(rmLauncher, "Done launching container ", l.dump(c), " for AM ", c.Attempt.Text)
			l.attemptState(c.Attempt, "ALLOCATED", "LAUNCHED", "LAUNCHED")
		}
	case model.ContainerStarted:
		l.transition(c, "ACQUIRED", "RUNNING")
	case model.ContainerReleased:
		l.released(c, e.RM)
	case model.ContainerRecovered:
		l.info(rmAnyScheduler, "Recovering container [", c.Text, ", CreateTime: ", number(c.AllocatedAt), l.style.since(Hadoop210, ", Version: 0"),
			", State: RUNNING, Capability: ", resource(c.Size), ", Diagnostics: , ExitStatus: -1000, NodeLabelExpression: , Priority: ", number(c.Priority), "]")
		l.transition(c, "NEW", "RUNNING")
	default:
	}
}

func (l *RMLog) transition(c *model.Container, from, to string) {
	l.info(rmContainer, c.Text, " Container Transitioned from ", from, " to ", to)
}

func (l *RMLog) dump(c *model.Container) string {
	return "Container: [ContainerId: " + c.Text + l.style.since(Hadoop210, ", AllocationRequestId: -1, Version: 0") +
		", NodeId: " + c.Node.Address + ", NodeHttpAddress: " + c.Node.Host + ":" + httpPort + ", Resource: " + resource(c.Size) +
		", Priority: " + number(c.Priority) + ", Token: Token { kind: ContainerToken, service: " + c.Node.IP + ":" + number(model.NodePort) + " }, " +
		l.style.since(Hadoop210, "ExecutionType: GUARANTEED, ") + "]"
}

func (l *RMLog) reserved(c *model.Container) {
	l.transition(c, "NEW", "RESERVED")
	app := c.Attempt.App
	switch {
	case l.style.Fair:
		l.info(rmFairAttempt, "Making reservation: node=", c.Node.Host, " app_id=", app.Text)
	case l.style.Version == Hadoop27:
		l.info(rmLeafQueue, "Reserved container  application=", app.Text, " resource=", resource(c.Size), " queue=", app.Queue.Name)
	case l.style.Version < Hadoop33:
		l.info(rmCapacityApp, "Reserved container=", c.Text, ", on node=", nodeReport(c.Node), " with resource=", resource(c.Size))
	}
}

func nodeReport(n *model.Node) string {
	return "host: " + n.Address + " #containers=" + number(len(n.Containers)) +
		" available=" + resource(n.Capacity.Minus(n.Used)) + " used=" + resource(n.Used)
}

func share(used model.Resource, rm *model.RM) string {
	return strconv.FormatFloat(float64(used.MemoryMB)/float64(max(1, rm.Capacity.MemoryMB)), 'f', -1, 32)
}

func queueReport(q *model.Queue, rm *model.RM) string {
	used := share(q.Used, rm)
	return q.Name + ": capacity=0.25, absoluteCapacity=0.25, usedResources=" + resource(q.Used) + ", usedCapacity=" + used +
		", absoluteUsedCapacity=" + used + ", numApps=" + number(q.Active) + ", numContainers=" + number(q.Containers)
}

func (l *RMLog) auditContainer(c *model.Container, operation string) {
	if !l.style.Audit || c.Opportunistic {
		return
	}
	app, s := c.Attempt.App, l.style
	l.audit(info, "USER=", app.User, "\tOPERATION=", operation, "\tTARGET=SchedulerApp\tRESULT=SUCCESS\tAPPID=", app.Text, "\tCONTAINERID=", c.Text,
		s.since(Hadoop210, "\tRESOURCE="), s.since(Hadoop210, resource(c.Size)), s.since(Hadoop210, "\tQUEUENAME="), s.since(Hadoop210, app.Queue.Name))
}

func (l *RMLog) assigned(logger string, c *model.Container) {
	n := c.Node
	l.info(logger, "Assigned container ", c.Text, " of capacity ", resource(c.Size), " on host ", n.Address, ", which has ", number(len(n.Containers)),
		" containers, ", resource(n.Used), " used and ", resource(n.Capacity.Minus(n.Used)), " available after allocation")
}

func (l *RMLog) allocated(c *model.Container, rm *model.RM) {
	s, queue := l.style, c.Attempt.App.Queue
	capacityNoise := s.Noise && !s.Fair
	if capacityNoise && s.Version > Hadoop27 {
		l.info(rmAllocator, "assignedContainer application attempt=", c.Attempt.Text, " container=null queue=", queue.Name,
			" clusterResource=", resource(rm.Capacity), " type=", c.Locality, " requestedPartition=")
	}
	l.transition(c, "NEW", "ALLOCATED")
	if s.Version >= Hadoop32 && !s.Fair {
		l.assigned(rmCapacityNode, c)
	}
	l.auditContainer(c, "AM Allocated Container")
	if s.Version == Hadoop27 {
		l.assigned(rmSchedulerNode, c)
		if !s.Fair {
			l.info(rmLeafQueue, "assignedContainer application attempt=", c.Attempt.Text, " container=", l.dump(c),
				" queue=", queueReport(queue, rm), " clusterResource=", resource(rm.Capacity), " type=", c.Locality)
		}
	}
	if capacityNoise {
		used := share(rm.Used, rm)
		l.info(rmParentQueue, "assignedContainer queue=root usedCapacity=", used, " absoluteUsedCapacity=", used,
			" used=", resource(rm.Used), " cluster=", resource(rm.Capacity))
		if s.Version > Hadoop27 {
			l.info(rmCapacity, "Allocation proposal accepted")
		}
	}
}

func (l *RMLog) allocatedOpportunistic(c *model.Container) {
	location := "*"
	switch c.Locality {
	case "NODE_LOCAL":
		location = c.Node.Host
	case "RACK_LOCAL":
		location = c.Node.Rack
	}
	l.info("org.apache.hadoop.yarn.server.scheduler."+l.style.since(Hadoop33, "Centralized")+"OpportunisticContainerAllocator",
		"Allocated [", c.Text, "] as opportunistic at location [", location, "]")
	l.transition(c, "NEW", "ACQUIRED")
	if l.style.Version >= Hadoop32 && !l.style.Fair {
		l.assigned(rmCapacityNode, c)
	}
}

func (l *RMLog) acquired(c *model.Container) {
	if c.Opportunistic {
		return
	}
	a := c.Attempt
	l.noise(rmTokens, "Sending NMToken for nodeId : ", c.Node.Address, " for container : ", c.Text)
	l.transition(c, "ALLOCATED", "ACQUIRED")
	if c.IsMaster {
		dump := l.dump(c)
		l.info(rmAttempt, "Storing attempt: AppId: ", a.App.Text, " AttemptId: ", a.Text, " MasterContainer: ", dump)
		l.attemptState(a, "SCHEDULED", "ALLOCATED_SAVING", "CONTAINER_ALLOCATED")
		l.attemptState(a, "ALLOCATED_SAVING", "ALLOCATED", "ATTEMPT_NEW_SAVED")
		l.noise(rmLauncher, "Launching master", a.Text)
		l.info(rmLauncher, "Setting up container ", dump, " for AM ", a.Text)
	}
}

func (l *RMLog) released(c *model.Container, rm *model.RM) {
	from := "ALLOCATED"
	switch {
	case c.StartedAt != 0:
		from = "RUNNING"
	case c.AcquiredAt != 0:
		from = "ACQUIRED"
	}
	l.transition(c, from, c.ReleasedAs)
	if c.ExitStatus == model.ExitPreempted {
		l.info(rmAttemptMetrics, "Non-AM container preempted, current appAttemptId=", c.Attempt.Text,
			", containerId=", c.Text, ", resource=", resource(c.Size))
	}
	if l.style.Version == Hadoop27 {
		l.released27(c, rm)
	} else {
		l.auditContainer(c, "AM Released Container")
	}
}

var releaseEvents = map[string]string{"COMPLETED": "FINISHED", "RELEASED": "RELEASED", "KILLED": "KILL"}

// released27 adds the lines that later releases demoted to DEBUG.
func (l *RMLog) released27(c *model.Container, rm *model.RM) {
	n, event, logger := c.Node, releaseEvents[c.ReleasedAs], rmCapacityApp
	if l.style.Fair {
		logger = rmFairAttempt
	}
	l.info(logger, "Completed container: ", c.Text, " in state: ", c.ReleasedAs, " event:", event)
	l.auditContainer(c, "AM Released Container")
	l.info(rmSchedulerNode, "Released container ", c.Text, " of capacity ", resource(c.Size), " on host ", n.Address, ", which currently has ",
		number(len(n.Containers)), " containers, ", resource(n.Used), " used and ", resource(n.Capacity.Minus(n.Used)), " available, release resources=true")
	if !l.style.Noise {
		return
	}
	if !l.style.Fair {
		l.info(rmLeafQueue, "completedContainer container=", l.dump(c), " queue=", queueReport(c.Attempt.App.Queue, rm), " cluster=", resource(rm.Capacity))
	}
	l.info(l.scheduler, "Application attempt ", c.Attempt.Text, " released container ", c.Text, " on node: ", nodeReport(n), " with event: ", event)
}
