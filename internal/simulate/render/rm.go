package render

import (
	"path/filepath"

	"yarnscope/internal/simulate/model"
)

const (
	rmPackage = "org.apache.hadoop.yarn.server.resourcemanager."

	rmMain           = rmPackage + "ResourceManager"
	rmAudit          = rmPackage + "RMAuditLogger"
	rmAppManager     = rmPackage + "RMAppManager"
	rmSummary        = rmPackage + "RMAppManager$ApplicationSummary"
	rmClient         = rmPackage + "ClientRMService"
	rmMasterService  = rmPackage + "ApplicationMasterService"
	rmTracker        = rmPackage + "ResourceTrackerService"
	rmLauncher       = rmPackage + "amlauncher.AMLauncher"
	rmStore          = rmPackage + "recovery.RMStateStore"
	rmApp            = rmPackage + "rmapp.RMAppImpl"
	rmAttempt        = rmPackage + "rmapp.attempt.RMAppAttemptImpl"
	rmAttemptMetrics = rmPackage + "rmapp.attempt.RMAppAttemptMetrics"
	rmContainer      = rmPackage + "rmcontainer.RMContainerImpl"
	rmNode           = rmPackage + "rmnode.RMNodeImpl"
	rmTokens         = rmPackage + "security.NMTokenSecretManagerInRM"
	rmAnyScheduler   = rmPackage + "scheduler.AbstractYarnScheduler"
	rmSchedulingInfo = rmPackage + "scheduler.AppSchedulingInfo"
	rmSchedulerNode  = rmPackage + "scheduler.SchedulerNode"
	rmCapacity       = rmPackage + "scheduler.capacity.CapacityScheduler"
	rmLeafQueue      = rmPackage + "scheduler.capacity.LeafQueue"
	rmParentQueue    = rmPackage + "scheduler.capacity.ParentQueue"
	rmAllocator      = rmPackage + "scheduler.capacity.allocator.AbstractContainerAllocator"
	rmCapacityApp    = rmPackage + "scheduler.common.fica.FiCaSchedulerApp"
	rmCapacityNode   = rmPackage + "scheduler.common.fica.FiCaSchedulerNode"
	rmFair           = rmPackage + "scheduler.fair.FairScheduler"
	rmFairAttempt    = rmPackage + "scheduler.fair.FSAppAttempt"

	rmFlushBytes = 1 << 20
)

// RMLog writes the ResourceManager's log.
type RMLog struct {
	errorLatch
	style     Style
	file      logFile
	scheduler string // its logger
}

// NewRMLog returns a log that is written under dir.
func NewRMLog(dir string, style Style) *RMLog {
	l := &RMLog{style: style, scheduler: rmCapacity, file: logFile{clock: &stamper{zone: style.Zone}}}
	if style.Fair {
		l.scheduler = rmFair
	}
	name := style.logName("resourcemanager", rmHost)
	if style.AuditOnly {
		name, l.file.layout = "rm-audit.log", auditLayout
	}
	if style.Wrapped {
		name, l.file.layout = "rmLog.txt", wrappedLayout
	}
	l.file.path = filepath.Join(dir, name)
	return l
}

// Flush writes all that has been observed.
func (l *RMLog) Flush() { l.flushOver(&l.file.spool, 0) }

// Observe implements model.Observer.
func (l *RMLog) Observe(e model.Event) {
	l.file.clock.set(e.At)
	switch {
	case e.Container != nil:
		l.containerEvent(e)
	case e.App != nil:
		l.applicationEvent(e)
	default:
		l.daemonEvent(e)
	}
	l.flushOver(&l.file.spool, rmFlushBytes)
}

func (l *RMLog) info(logger string, message ...string) {
	if !l.style.AuditOnly {
		l.file.record(info, logger, message...)
	}
}

func (l *RMLog) noise(logger string, message ...string) {
	if l.style.Noise {
		l.info(logger, message...)
	}
}

func (l *RMLog) audit(level string, message ...string) {
	if l.style.Audit {
		l.file.record(level, rmAudit, message...)
	}
}

// since returns text from release first on, and nothing before it.
func (s Style) since(first Version, text string) string {
	if s.Version < first {
		return ""
	}
	return text
}

func (l *RMLog) daemonEvent(e model.Event) {
	switch e.Kind {
	case model.RMStarted:
		l.info(rmMain, l.style.banner("ResourceManager", rmHost, "10.255.0.1"))
		l.noise(rmMain, "registered UNIX signal handlers for [TERM, HUP, INT]")
		l.info(rmMain, "Transitioning to active state")
		if e.RM.Recovered {
			l.info(rmMain, "Recovery started")
			l.info(rmAppManager, "Recovering ", number(e.RM.Stored), " applications")
		}
	case model.RMActive:
		if e.RM.Recovered {
			l.info(rmMain, "Recovery ended")
		}
		l.noise("org.apache.hadoop.ipc.Server", "IPC Server listener on 8032: starting")
		l.info(rmMain, "Transitioned to active state")
	case model.NodeRegistered:
		node := e.Node
		l.info(rmTracker, "NodeManager from node ", node.Host, "(cmPort: ", number(model.NodePort), " httpPort: ", httpPort,
			") registered with capability: ", resource(node.Capacity), ", assigned nodeId ", node.Address)
		l.info(rmNode, node.Address, " Node Transitioned from NEW to RUNNING")
		l.clusterResized("Added node ", e)
	case model.NodeLost:
		l.noise("org.apache.hadoop.yarn.util.AbstractLivelinessMonitor", "Expired:", e.Node.Address, " Timed out after 600 secs")
		l.info(rmNode, "Deactivating Node ", e.Node.Address, " as it is now LOST")
		l.info(rmNode, e.Node.Address, " Node Transitioned from RUNNING to LOST")
		l.clusterResized("Removed node ", e)
	default:
	}
}

func (l *RMLog) clusterResized(change string, e model.Event) {
	label := " clusterResource: "
	if l.style.Fair {
		label = " cluster capacity: "
	}
	l.noise(l.scheduler, change, e.Node.Address, label, resource(e.RM.Capacity))
}
