package mlhistory

import (
	"cmp"
	"net"
	"slices"
	"strings"

	"github.com/valyala/fastjson"

	"yarnscope/schemas"
)

// container is one entry of a history, whichever format it came in.
type container struct {
	id                                      schemas.ContainerID
	address, role, status, progress, logURL string
	start, finish                           string
	devices                                 string // ids of GPUs, separated by commas

	cpu, gpuMemory, gpuLoad measures
}

func (h *history) namedContainer(id schemas.ContainerID, entry *fastjson.Value) container {
	text := func(key string) string { return h.text(entry.Get("container." + key)) }
	measured := func(key string) measures {
		return h.measures(entry.Get("container."+key+".metrics"), entry.Get("container."+key+".statistics"))
	}
	return container{
		id: id, address: text("address"), role: text("role"), status: text("status"), progress: text("reporter.progress"),
		logURL: text("log.address"), start: text("start.time"), finish: text("finish.time"), devices: text("gpu.device"),
		cpu: measured("cpu"), gpuMemory: measured("gpu.mem"), gpuLoad: measured("gpu.util"),
	}
}

// Positions in an hbox container.
const (
	atAddress = iota
	atDevices
	atRole
	atStatus
	atCPUSeries
	atGPUMemorySeries
	atGPULoadSeries
	atStart
	atFinish
	atProgress
	atLogURL
	atCPUStatistics
	atGPUMemoryStatistics
	atGPULoadStatistics
	positions

	leastPositions = atLogURL // without a role
)

var statuses = []string{"UNDEFINED", "STARTED", "INITIALIZING", "RUNNING", "SUCCEEDED", "FAILED", "FINISHED", "-"}

func (h *history) positionalContainer(id schemas.ContainerID, values []*fastjson.Value) container {
	at := make([]*fastjson.Value, positions)
	copy(at, values)
	// For some frameworks a server has no role, and all that follows moves down.
	if slices.Contains(statuses, string(at[atRole].GetStringBytes())) {
		at = slices.Insert(at, atRole, nil)
	}
	return container{
		id: id, address: h.text(at[atAddress]), role: h.text(at[atRole]), status: h.text(at[atStatus]), progress: h.text(at[atProgress]),
		logURL: h.text(at[atLogURL]), start: h.text(at[atStart]), finish: h.text(at[atFinish]), devices: h.text(at[atDevices]),
		cpu:       h.measures(at[atCPUSeries], at[atCPUStatistics]),
		gpuMemory: h.measures(at[atGPUMemorySeries], at[atGPUMemoryStatistics]),
		gpuLoad:   h.measures(at[atGPULoadSeries], at[atGPULoadStatistics]),
	}
}

// writeContainer returns the container's latest time, or 0.
func (h *history) writeContainer(c *container, job *schemas.MLJob) schemas.Millis {
	row := schemas.MLContainer{
		Host: c.address, Role: c.role, Status: c.status, LogURL: c.logURL,
		StartedAt: h.instant(c.start), FinishedAt: h.instant(c.finish), GPUs: c.gpus(),
	}
	if host, _, err := net.SplitHostPort(c.address); err == nil {
		row.Host = host
	}
	if percent, ok := decimal(strings.TrimSuffix(c.progress, "%")); ok {
		row.Progress = &percent
	} else {
		row.ProgressError = c.progress
	}
	row.RequestedMB, row.RequestedVCores, row.RequestedGPUs = request(c.role, job)
	row.AvgUsedMB, row.PeakUsedMB = c.cpu.statistic(memoryKey, mebibytesPerGiB)
	row.AvgCPUPercent, row.PeakCPUPercent = c.cpu.statistic(loadKey, 1)
	row.OverRequested = overRequested(&row)

	h.writeRecord(c.id, schemas.ContainerML, schemas.MLText(row))
	h.writeLifecycle(c, &row)
	h.writeSeries(c, row.Host)
	return max(row.StartedAt, row.FinishedAt)
}

func request(role string, job *schemas.MLJob) (memoryMB, vcores, gpus *int64) {
	switch role {
	case "worker":
		return job.WorkerMemoryMB, job.WorkerVCores, job.WorkerGPUs
	case "chief":
		return cmp.Or(job.ChiefMemoryMB, job.WorkerMemoryMB), job.WorkerVCores, job.WorkerGPUs
	case "evaluator":
		return cmp.Or(job.EvaluatorMemoryMB, job.WorkerMemoryMB), job.WorkerVCores, job.WorkerGPUs
	case "ps", "server", "":
		return job.ServerMemoryMB, job.ServerVCores, job.ServerGPUs
	}
	return nil, nil, nil // XDL's scheduler, whose request is not recorded
}

// overRequested is the history page's warning at its default threshold. The
// file's own flag is not used, since XLearning measures servers against the workers' request.
func overRequested(c *schemas.MLContainer) *bool {
	const leastUse = 0.70
	if c.PeakUsedMB == nil || c.RequestedMB == nil {
		return nil
	}
	return new(c.Status == "SUCCEEDED" && *c.PeakUsedMB < leastUse*float64(*c.RequestedMB))
}

func (h *history) writeLifecycle(c *container, row *schemas.MLContainer) {
	const trust = schemas.Secondhand
	h.Word(c.id, schemas.ContainerHost, trust, row.Host)
	h.Word(c.id, schemas.ContainerNodeHTTPAddress, trust, c.address)
	if row.RequestedMB != nil {
		h.Number(c.id, schemas.ContainerMemoryMB, trust, *row.RequestedMB)
	}
	if row.RequestedVCores != nil {
		h.Number(c.id, schemas.ContainerVCores, trust, *row.RequestedVCores)
	}
	// The job is over, so a start without an end must not be charged for ever.
	if row.FinishedAt != 0 {
		h.Time(c.id, schemas.ContainerStartedAt, trust, row.StartedAt)
		h.Time(c.id, schemas.ContainerFinishedAt, trust, row.FinishedAt)
	}
	if c.status == "SUCCEEDED" || c.status == "FAILED" {
		h.Word(c.id, schemas.ContainerFinishedAs, trust, c.status)
	}
}
