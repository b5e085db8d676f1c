package render

import (
	"strconv"

	"yarnscope/internal/simulate/model"
)

const (
	mbPerGB    = 1024
	bytesPerMB = 1 << 20

	launchTrace = "\n\tat org.apache.hadoop.util.Shell.runCommand(Shell.java:1000)" +
		"\n\tat org.apache.hadoop.util.Shell.run(Shell.java:900)" +
		"\n\tat java.util.concurrent.FutureTask.run(FutureTask.java:266)" +
		"\n\tat java.lang.Thread.run(Thread.java:750)"
)

// size prints as Hadoop does: one decimal, or none for a whole number of units.
func size(mb float64) string {
	unit := " MB"
	if mb >= mbPerGB {
		mb, unit = mb/mbPerGB, " GB"
	}
	if whole := int64(mb); float64(whole) == mb {
		return number(whole) + unit
	}
	return strconv.FormatFloat(mb, 'f', 1, 64) + unit
}

func usage(c *model.Container) string {
	return size(float64(c.Reading.UsedMB)) + " of " + size(float64(c.Size.MemoryMB)) + " physical memory used; " +
		size(float64(c.Reading.VirtualMB)) + " of " + size(c.VirtualLimitMB()) + " virtual memory used"
}

// overLimit is the monitor's verdict on a container, with its process tree.
func (s Style) overLimit(c *model.Container) string {
	old, current, excessMB := "physical", "PHYSICAL", float64(c.Reading.UsedMB-c.Size.MemoryMB)
	if c.ExitStatus == model.ExitVirtualMemory {
		old, current, excessMB = "virtual", "VIRTUAL", float64(c.Reading.VirtualMB)-c.VirtualLimitMB()
	}
	verdict := "beyond " + old + " memory limits"
	if s.Version >= Hadoop32 {
		verdict = number(int64(excessMB*bytesPerMB)) + "B beyond the '" + current + "' memory limit"
	}
	const pagesPerMB = 256
	pid := number(c.PID)
	return "Container [pid=" + pid + ",containerID=" + c.Text + "] is running " + verdict +
		". Current usage: " + usage(c) + ". Killing container.\nDump of the process-tree for " + c.Text + " :" +
		"\n\t|- PID PPID PGRPID SESSID CMD_NAME USER_MODE_TIME(MILLIS) SYSTEM_TIME(MILLIS) VMEM_USAGE(BYTES) RSSMEM_USAGE(PAGES) FULL_CMD_LINE" +
		"\n\t|- " + pid + " " + number(c.PID-2) + " " + pid + " " + pid + " (java) 900 40 " + number(c.Reading.VirtualMB*bytesPerMB) + " " +
		number(c.Reading.UsedMB*pagesPerMB) + " /usr/bin/java -Xmx" + number(c.Size.MemoryMB) + "m -Djava.io.tmpdir=" + workDir(c) + "/tmp\n"
}

func workDir(c *model.Container) string {
	app := c.Attempt.App
	return "/data/yarn/local/usercache/" + app.User + "/appcache/" + app.Text + "/" + c.Text
}

// containerDiagnostics is what YARN says about a container that has ended.
func (s Style) containerDiagnostics(c *model.Container) string {
	const signalled = "\nContainer killed on request. Exit code is 143\nContainer exited with a non-zero exit code 143. \n"
	switch c.ExitStatus {
	case model.ExitSuccess:
		return ""
	case model.ExitPhysicalMemory, model.ExitVirtualMemory:
		return s.overLimit(c) + signalled
	case model.ExitKilledByMaster:
		return "Container killed by the ApplicationMaster." + signalled
	case model.ExitKilledByRM:
		return "Container Killed by ResourceManager" + signalled
	case model.ExitKilledAfterApp:
		return "Container killed on application-finish event: Application killed on request or finished" + signalled
	case model.ExitPreempted:
		return "Container preempted by scheduler"
	case model.ExitKilledByScheduler:
		return "Container Killed to make room for Guaranteed Container." + signalled
	case model.ExitAborted:
		if c.Outcome == model.Unused {
			return "Container released by application"
		}
		return "Container released on a *lost* node"
	}
	code := number(c.ExitStatus)
	return "Exception from container-launch.\nContainer id: " + c.Text + "\nExit code: " + code +
		"\nStack trace: ExitCodeException exitCode=" + code + ": " + launchTrace +
		"\n\nContainer exited with a non-zero exit code " + code + "\n"
}

// appDiagnostics is what the RM says about an application that has ended.
func (s Style) appDiagnostics(app *model.Application) string {
	switch {
	case app.State == model.StateFailed:
		master := app.Attempt.Master
		return "Application " + app.Text + " failed " + number(app.FailedAttempts) + " times due to AM Container for " +
			app.Attempt.Text + " exited with  exitCode: " + number(master.ExitStatus) +
			"\nFailing this attempt.Diagnostics: " + s.containerDiagnostics(master) +
			"For more detailed output, check the application tracking page: " + trackingURL(app) +
			" Then click on links to logs of each attempt.\n. Failing the application."
	case app.State == model.StateKilled:
		return "Application " + app.Text + " was killed by user " + app.User + " at " + clientIP
	case app.FinalStatus == "FAILED":
		return "Job failed as tasks failed. failedMaps:1 failedReduces:0\n"
	}
	return ""
}

func trackingURL(app *model.Application) string {
	if app.State == model.StateFinished {
		return "http://" + rmHost + ":8088/proxy/" + app.Text + "/"
	}
	return "http://" + rmHost + ":8088/cluster/app/" + app.Text
}

// tags returns the application's tags, sorted and in lower case as YARN keeps them.
func tags(app *model.Application) []string {
	if !app.FlowTagged {
		return []string{}
	}
	return []string{"timeline_flow_name_tag:" + app.PipelineID, "timeline_flow_run_id_tag:" + app.RunID}
}
