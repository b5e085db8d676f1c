package transform

import (
	"strings"

	"yarnscope/schemas"
)

// YARN's ContainerExitStatus. Positive statuses are the process's own.
const (
	exitSuccess           = 0
	exitAborted           = -100
	exitDisksFailed       = -101
	exitPreempted         = -102
	exitExceededVirtual   = -103
	exitExceededPhysical  = -104
	exitKilledByAM        = -105
	exitKilledByRM        = -106
	exitAfterCompletion   = -107
	exitKilledByScheduler = -108
	exitExcessLogs        = -109

	exitSIGKILL = 137
	exitSIGTERM = 143
)

var exitReasons = map[int64]string{
	exitSuccess:           "SUCCESS",
	exitAborted:           "ABORTED",
	exitDisksFailed:       "DISKS_FAILED",
	exitPreempted:         "PREEMPTED",
	exitExceededVirtual:   "KILLED_EXCEEDED_VMEM",
	exitExceededPhysical:  "KILLED_EXCEEDED_PMEM",
	exitKilledByAM:        "KILLED_BY_APPMASTER",
	exitKilledByRM:        "KILLED_BY_RESOURCEMANAGER",
	exitAfterCompletion:   "KILLED_AFTER_APP_COMPLETION",
	exitKilledByScheduler: "KILLED_BY_CONTAINER_SCHEDULER",
	exitExcessLogs:        "KILLED_FOR_EXCESS_LOGS",
}

const (
	succeeded    = "succeeded"
	stopped      = "stopped"
	failed       = "failed"
	preempted    = "preempted"
	memoryKilled = "memory_killed"
	nodeLost     = "node_lost"
	unused       = "unused"
)

func exitReason(status *int64) string {
	if status == nil {
		return ""
	}
	return exitReasons[*status]
}

// outcome says how a container ended, or "" if no source does: the RM's
// COMPLETED is silent on success.
func outcome(row *schemas.ContainerRow, releasedFrom, finishedAs string) string {
	takenBack := row.ReleasedAs != "" && row.ReleasedAs != "COMPLETED"
	seenOnNode := row.CreatedAt != 0 || row.StartedAt != 0 || row.FinishedAt != 0 || row.UsageSamples > 0
	neverLaunched := !seenOnNode && takenBack && releasedFrom != "RUNNING"
	if row.ExitStatus != nil {
		switch *row.ExitStatus {
		case exitSuccess:
			return succeeded
		case exitExceededVirtual, exitExceededPhysical:
			return memoryKilled
		case exitPreempted, exitKilledByScheduler:
			return preempted
		case exitKilledByAM, exitKilledByRM, exitAfterCompletion:
			return stopped
		case exitAborted:
			return abortedOutcome(row.Diagnostics, neverLaunched)
		case exitSIGTERM, exitSIGKILL:
			// MapReduce stops its finished tasks itself; a signal from anyone else is a failure.
			if finishedAs == "KILLED" || takenBack {
				return stopped
			}
		}
		return failed
	}
	switch {
	case finishedAs == "SUCCEEDED":
		return succeeded
	case finishedAs == "FAILED":
		return failed
	case neverLaunched:
		return unused
	case finishedAs == "KILLED" || takenBack:
		return stopped
	}
	return ""
}

func abortedOutcome(diagnostics string, neverLaunched bool) string {
	switch {
	case strings.Contains(diagnostics, "*lost* node"):
		return nodeLost
	case neverLaunched:
		return unused
	}
	return stopped
}
