package render

import (
	"path/filepath"
	"strconv"

	"yarnscope/internal/simulate/model"
)

const (
	nmPackage = "org.apache.hadoop.yarn.server.nodemanager."

	nmMain        = nmPackage + "NodeManager"
	nmAudit       = nmPackage + "NMAuditLogger"
	nmUpdater     = nmPackage + "NodeStatusUpdaterImpl"
	nmExecutor    = nmPackage + "DefaultContainerExecutor"
	nmManager     = nmPackage + "containermanager.ContainerManagerImpl"
	nmApplication = nmPackage + "containermanager.application.ApplicationImpl"
	nmContainer   = nmPackage + "containermanager.container.ContainerImpl"
	nmLaunch      = nmPackage + "containermanager.launcher.ContainerLaunch"
	nmLocalizer   = nmPackage + "containermanager.localizer.ResourceLocalizationService"
	nmMonitor     = nmPackage + "containermanager.monitor.ContainersMonitorImpl"
	nmScheduler   = nmPackage + "containermanager.scheduler.ContainerScheduler"

	// All nodes' logs together gather about this much before they are written.
	nmBufferBytes = 32 << 20
)

// NMLogs writes one log for each NodeManager.
type NMLogs struct {
	errorLatch
	dir        string
	style      Style
	usage      bool
	clock      stamper
	files      []logFile // by Node.Index
	flushBytes int
}

// NewNMLogs returns logs that are written under dir, with usage lines or without.
func NewNMLogs(dir string, style Style, nodes int, usage bool) *NMLogs {
	return &NMLogs{
		dir: dir, style: style, usage: usage, clock: stamper{zone: style.Zone},
		files: make([]logFile, nodes), flushBytes: min(nmBufferBytes/nodes, 256<<10),
	}
}

// Flush writes all that has been observed.
func (l *NMLogs) Flush() {
	for i := range l.files {
		l.flushOver(&l.files[i].spool, 0)
	}
}

// Observe implements model.Observer.
func (l *NMLogs) Observe(e model.Event) {
	if e.Node == nil {
		return
	}
	l.clock.set(e.At)
	f := nmLog{&l.files[e.Node.Index], l.style}
	switch e.Kind {
	case model.NodeStarted:
		f.path, f.clock = filepath.Join(l.dir, l.style.logName("nodemanager", e.Node.Host)), &l.clock
		f.record(info, nmMain, l.style.banner("NodeManager", e.Node.Host, e.Node.IP))
	case model.NodeRegistered:
		f.record(info, nmUpdater, "Registered with ResourceManager as ", e.Node.Address, " with total resource of ", resource(e.Node.Capacity))
	case model.ContainerCreated:
		f.created(e.Container)
	case model.ContainerStarted:
		f.started(e.Container)
	case model.ContainerSampled:
		if l.usage {
			f.sampled(e.Container)
		}
	case model.ContainerExited:
		f.exited(e.Container)
	default:
	}
	l.flushOver(&f.spool, l.flushBytes)
}

// nmLog is one node's log.
type nmLog struct {
	*logFile
	style Style
}

func (f nmLog) noise(logger string, message ...string) {
	if f.style.Noise {
		f.record(info, logger, message...)
	}
}

func (f nmLog) transition(c *model.Container, from, to string) {
	f.record(info, nmContainer, "Container ", c.Text, " transitioned from ", from, " to ", to)
}

// caller is who starts and stops a container: since 3.3 the RPC's user.
func (f nmLog) caller(c *model.Container) string {
	if f.style.Version >= Hadoop33 {
		return c.Attempt.Text
	}
	return c.Attempt.App.User
}

func (f nmLog) auditRequest(c *model.Container, operation string) {
	if f.style.Audit {
		f.record(info, nmAudit, "USER=", f.caller(c), "\tIP=", c.Attempt.Master.Node.IP, "\tOPERATION=", operation,
			"\tTARGET=ContainerManageImpl\tRESULT=SUCCESS\tAPPID=", c.Attempt.App.Text, "\tCONTAINERID=", c.Text)
	}
}

func (f nmLog) created(c *model.Container) {
	f.record(info, nmManager, "Start request for ", c.Text, " by user ", f.caller(c), f.style.since(Hadoop33, " with resource "+resource(c.Size)))
	f.noise(nmApplication, "Adding ", c.Text, " to application ", c.Attempt.App.Text)
	f.auditRequest(c, "Start Container Request")
	f.transition(c, "NEW", "LOCALIZING")
	f.noise(nmLocalizer, "Created localizer for ", c.Text)
}

func (f nmLog) started(c *model.Container) {
	ready := "SCHEDULED"
	if f.style.Version == Hadoop27 {
		ready = "LOCALIZED"
	}
	f.transition(c, "LOCALIZING", ready)
	if c.Opportunistic {
		f.record(info, nmScheduler, "Opportunistic container ", c.Text, " will be queued at the NM.")
	}
	if f.style.Version > Hadoop27 {
		f.noise(nmScheduler, "Starting container [", c.Text, "]")
	}
	f.transition(c, ready, "RUNNING")
	f.noise(nmMonitor, "Starting resource-monitoring for ", c.Text)
	f.noise(nmExecutor, "launchContainer: [bash, ", workDir(c), "/default_container_executor.sh]")
}

func (f nmLog) sampled(c *model.Container) {
	pid, percent := number(c.PID), c.Reading.CPUPercent
	ofNode := strconv.FormatFloat(float64(percent)/float64(c.Node.Capacity.VCores), 'f', 2, 64)
	switch f.style.Version {
	case Hadoop27:
		f.record(info, nmMonitor, "Memory usage of ProcessTree ", pid, " for container-id ", c.Text, ": ", usage(c))
	case Hadoop210:
		f.record("DEBUG", nmMonitor+".audit", "Memory usage of ProcessTree ", pid, " for container-id ", c.Text, ": ", usage(c))
	case Hadoop32:
		f.record("DEBUG", nmMonitor+".audit", "Resource usage of ProcessTree ", pid, " for container-id ", c.Text, ": ", usage(c),
			" CPU:", number(percent), ".0 CPU/core:", ofNode)
	case Hadoop33:
		f.record("DEBUG", nmMonitor+".audit", "Resource usage of ProcessTree ", pid, " for container-id ", c.Text, ": ", usage(c),
			" %CPU: ", number(percent), ".0 %CPU-cores: ", ofNode, " vCores-used: ", number(percent/100), " of ", number(c.Size.VCores),
			" Cumulative-CPU-ms: ", number(int64(c.Reading.At-c.StartedAt)*c.Size.VCores*2/3))
	}
}

func (f nmLog) exited(c *model.Container) {
	level, verdict, result, last := info, "Killed", "SUCCESS", "CONTAINER_CLEANEDUP_AFTER_KILL"
	switch c.Outcome {
	case model.Succeeded:
		verdict, last = "Succeeded", "EXITED_WITH_SUCCESS"
		f.record(info, nmLaunch, "Container ", c.Text, " succeeded ")
		f.transition(c, "RUNNING", last)
	case model.Failed:
		level, verdict, last = warn, "Failed", "EXITED_WITH_FAILURE"
		result = "FAILURE\tDESCRIPTION=Container failed with state: " + last
		code := number(c.ExitStatus)
		f.record(warn, nmExecutor, "Exit code from container ", c.Text, " is : ", code)
		f.record(warn, nmExecutor, "Exception from container-launch with container ID: ", c.Text, " and exit code: ", code,
			"\nExitCodeException exitCode=", code, ": ", launchTrace)
		f.transition(c, "RUNNING", last)
	default:
		f.killReason(c)
		f.transition(c, "RUNNING", "KILLING")
		f.record(warn, nmExecutor, "Exit code from container ", c.Text, " is : 143")
		f.transition(c, "KILLING", last)
	}
	app := c.Attempt.App
	f.noise(nmExecutor, "Deleting absolute path : ", workDir(c))
	if f.style.Audit {
		f.record(level, nmAudit, "USER=", app.User, "\tOPERATION=Container Finished - ", verdict, "\tTARGET=ContainerImpl\tRESULT=", result,
			"\tAPPID=", app.Text, "\tCONTAINERID=", c.Text)
	}
	f.transition(c, last, "DONE")
	f.noise(nmApplication, "Removing ", c.Text, " from application ", app.Text)
	f.noise(nmMonitor, "Stopping resource-monitoring for ", c.Text)
}

func (f nmLog) killReason(c *model.Container) {
	switch c.ExitStatus {
	case model.ExitPhysicalMemory, model.ExitVirtualMemory:
		f.record(warn, nmMonitor, f.style.overLimit(c))
		f.noise(nmMonitor, "Removed ProcessTree with root ", number(c.PID))
	case model.ExitKilledByMaster:
		f.record(info, nmManager, "Stopping container with container Id: ", c.Text)
		f.auditRequest(c, "Stop Container Request")
	case model.ExitKilledByScheduler:
		for _, other := range c.Node.Containers {
			if !other.Opportunistic {
				f.record(info, nmScheduler, "Container ", c.Text, " will be killed to start the execution of guaranteed container ", other.Text, ".")
				return
			}
		}
		f.record(info, nmScheduler, "Opportunistic container ", c.Text, " will be killed to meet NM queuing limits.")
	}
}
