package render

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"yarnscope/internal/simulate/model"
	"yarnscope/schemas"
)

// MLHistory writes an XLearning 1.4 history when a job's master unregisters. Its
// readings are the ones that the nodes report, so both sources give the same rows.
type MLHistory struct {
	errorLatch
	dir      string
	style    Style
	readings map[*model.Container][]model.Reading
}

// NewMLHistory returns a history folder at dir.
func NewMLHistory(dir string, style Style) *MLHistory {
	return &MLHistory{dir: dir, style: style, readings: map[*model.Container][]model.Reading{}}
}

// Flush has nothing to do: a history is written whole.
func (*MLHistory) Flush() {}

// Observe implements model.Observer.
func (h *MLHistory) Observe(e model.Event) {
	switch {
	case e.Kind == model.ContainerSampled && e.Container.Role != "":
		h.readings[e.Container] = append(h.readings[e.Container], e.Container.Reading)
	case e.Kind == model.AttemptUnregistered && e.App.Type == model.XLearning:
		h.write(e.Attempt, e.At)
	}
}

// object joins pairs of a key and its JSON value.
func object(pairs ...string) string {
	var members []string
	for pair := range slices.Chunk(pairs, 2) {
		members = append(members, quote(pair[0])+":"+pair[1])
	}
	return "{" + strings.Join(members, ",") + "}"
}

func (h *MLHistory) write(attempt *model.Attempt, now schemas.Millis) {
	app := attempt.App
	var containers []string
	var servers, workers int
	var size model.Resource
	for _, c := range app.Containers {
		if c.Attempt != attempt || c.Role == "" {
			continue
		}
		if c.Role == model.RoleServer {
			servers++
		} else {
			workers++
		}
		containers, size = append(containers, c.Text, h.container(c)), c.Size
	}
	var saves []string
	for i := range schemas.Millis(2) {
		saves = append(saves, quote(number(now-(now-app.LaunchedAt)*(i+1)/3)))
	}
	memory, vcores := quote(fmt.Sprintf("%.2f", float64(size.MemoryMB)/1024)), quote(number(size.VCores))
	file := spool{path: filepath.Join(h.dir, app.Text, app.Text)}
	file.add(object(append([]string{
		"app.type", `"TENSORFLOW"`, "board.info", quote("hdfs://nn.sim.example:8020/tmp/XLearning/eventLog/" + app.Text),
		"output.path", `["/user/ml/ctr/model"]`, "timestamp.list", "[" + strings.Join(saves, ",") + "]",
		"worker.number", quote(number(workers)), "worker.memory", memory, "worker.vcores", vcores,
		"ps.number", quote(number(servers)), "ps.memory", memory, "ps.vcores", vcores,
	}, containers...)...))
	h.flushOver(&file, 0)
}

func (h *MLHistory) container(c *model.Container) string {
	date := func(at schemas.Millis) string {
		if at == 0 {
			return `"N/A"`
		}
		return quote(at.Time().In(h.style.Zone).Format("Mon Jan 02 15:04:05 MST 2006"))
	}
	address, status, progress := c.Node.Host+":"+httpPort, "SUCCEEDED", "100.00%"
	if c.Outcome != model.Succeeded {
		status = "FAILED"
	}
	if c.Role == model.RoleServer || status == "FAILED" {
		progress = "0.00%"
	}
	members := []string{
		"container.address", quote(address), "container.role", quote(c.Role), "container.status", quote(status),
		"container.start.time", date(c.StartedAt), "container.finish.time", date(c.ExitedAt), "container.reporter.progress", quote(progress),
		"container.log.address", quote("http://" + address + "/node/containerlogs/" + c.Text + "/" + c.Attempt.App.User),
	}
	readings := h.readings[c]
	delete(h.readings, c)
	if len(readings) == 0 {
		return object(append(members, "container.cpu.metrics", `"{}"`, "container.cpu.statistics", `"{}"`)...)
	}
	memory, memorySummary := measure(readings, func(r model.Reading) float64 { return float64(r.UsedMB) / 1024 })
	load, loadSummary := measure(readings, func(r model.Reading) float64 { return float64(r.CPUPercent) })
	overRequested := status == "SUCCEEDED" && float64(c.PeakUsedMB) < 0.7*float64(c.Size.MemoryMB)
	return object(append(members,
		"container.cpu.metrics", quote(object("CPUUTIL", load, "CPUMEM", memory)),
		"container.cpu.statistics", quote(object("CPUUTIL", loadSummary, "CPUMEM", memorySummary)),
		"container.cpu.usage.warn.mem", quote(strconv.FormatBool(overRequested)))...)
}

// measure returns the last points that XLearning keeps, and the mean and maximum of all.
func measure(readings []model.Reading, value func(model.Reading) float64) (series, summary string) {
	const kept = 1800
	var points [][2]float64
	var sum, most float64
	for _, r := range readings {
		points, sum, most = append(points, [2]float64{float64(r.At), value(r)}), sum+value(r), max(most, value(r))
	}
	encoded, _ := json.Marshal(points[max(0, len(points)-kept):]) // finite numbers cannot fail
	return string(encoded), fmt.Sprintf("[%.2f,%.2f]", sum/float64(len(readings)), most)
}
