package explain

import (
	"fmt"

	"yarnscope/internal/report"
)

// ending says how the container ended, and what that means for whoever must act.
func (c *life) ending() (what, advice string) {
	switch status := c.exitStatus.Int64; {
	case status == -104:
		return "was killed for using more physical memory than its limit" + phrase(" of ", megabytes(c.memoryMB)),
			"The limit covers the whole process tree, not only the Java heap. Raise the container's size (mapreduce.map.memory.mb, " +
				"mapreduce.reduce.memory.mb, spark.executor.memoryOverhead, or the master's own setting), or lower the heap within it."
	case status == -103:
		return "was killed for using too much virtual memory" + phrase(", having mapped ", megabytes(c.peakVirtualMB)),
			"Virtual memory is address space, not RAM, and its limit is the container's size times yarn.nodemanager.vmem-pmem-ratio. " +
				"A JVM often maps far more than it uses: raise that ratio, or set yarn.nodemanager.vmem-check-enabled=false."
	case status == -108:
		return "was killed by its node's scheduler", "The node needed its room for a guaranteed container, or its queue of opportunistic ones was full. The job did nothing wrong."
	case c.outcome == "preempted":
		return "was preempted", "The scheduler took it back for a queue that was below its guaranteed share. The job did nothing wrong."
	case c.outcome == "node_lost":
		return "was lost with its node" + phrase(", ", c.host), "The ResourceManager gave the node up, and with it all its containers."
	case status == -101:
		return "failed because its node's disks did", "See the directories in yarn.nodemanager.local-dirs and yarn.nodemanager.log-dirs on that node."
	case c.outcome == "unused":
		return "was given back before it ever ran", "Masters often get more containers than they still need. This is no failure."
	case c.outcome == "succeeded":
		return "succeeded", ""
	case c.outcome == "stopped":
		return c.stopping()
	case c.outcome == "failed":
		return c.failure()
	case c.till == 0:
		return "is still held, as of " + clock(c.app.ended), ""
	case c.app.state == "ABANDONED":
		return "was abandoned when the ResourceManager restarted", "Applications outlive a restart only with yarn.resourcemanager.recovery.enabled=true."
	}
	return "ended, and the logs do not say how", report.HowToGetNodeEvents
}

func (c *life) stopping() (what, advice string) {
	switch c.exitStatus.Int64 {
	case -105:
		return "was stopped by its application's master", "MapReduce does that to tasks that have finished, and Spark to idle executors. It is no failure in itself."
	case -106:
		return "was stopped by the ResourceManager", "That happens when its attempt has ended."
	case -107:
		return "was stopped because its application had ended", ""
	}
	return "was stopped by its master or by YARN", "It was asked to end, which is no failure in itself."
}

func (c *life) failure() (what, advice string) {
	advice = fmt.Sprintf("The reason is in its own output: yarn logs -applicationId %s -containerId %s", c.app.id, c.id)
	switch status := c.exitStatus.Int64; {
	case status == -1000, !c.exitStatus.Valid && c.created != 0 && c.localized == 0 && c.started == 0:
		return "failed before its process started", "Most often one of its files could not be localized. The NodeManager's log names it."
	case !c.exitStatus.Valid:
		return "failed, with an exit status that the logs do not give", advice
	case status == 137:
		return "was killed by SIGKILL from outside YARN", "That is usually the kernel's out-of-memory killer; see dmesg on the node."
	case status == 143:
		return "was ended by SIGTERM, which YARN is not known to have sent", "A JVM with -XX:OnOutOfMemoryError=kill does that to itself. " + advice
	default:
		return fmt.Sprintf("failed with exit status %d", status), advice
	}
}

func (c *life) why(what, advice string) Section {
	s := Section{Title: "Why it ended"}
	if c.till == 0 && c.outcome == "" {
		return s
	}
	s.say("It %s.", what)
	if c.exitStatus.Valid && c.exitStatus.Int64 != 0 {
		s.say("The exit status was %d%s.", c.exitStatus.Int64, phrase(", ", c.exitReason))
	}
	s.quote(c.diagnostics)
	if advice != "" {
		s.say("%s", advice)
	}
	return s
}
