package render

import (
	"encoding/json"
	"math"
	"path/filepath"
	"strings"

	"yarnscope/internal/simulate/model"
	"yarnscope/schemas"
)

const (
	applicationEntity = "YARN_APPLICATION"
	attemptEntity     = "YARN_APPLICATION_ATTEMPT"
	containerEntity   = "YARN_CONTAINER"

	entityFlushBytes = 16 << 10
)

// Timeline writes Timeline Service v2 entities as a tree of .thist files. The RM
// publishes its container events too: they alone give the exit status of a
// container that no node saw end.
type Timeline struct {
	errorLatch
	dir   string
	style Style
	usage bool
	from  schemas.Millis
	apps  map[*model.Application]map[string]*spool // by entity id
}

// NewTimeline returns a tree under dir for the applications submitted at or
// after from, with usage metrics or without.
func NewTimeline(dir string, style Style, from schemas.Millis, usage bool) *Timeline {
	return &Timeline{dir: dir, style: style, usage: usage, from: from, apps: map[*model.Application]map[string]*spool{}}
}

// Flush writes all that has been observed.
func (t *Timeline) Flush() {
	for app := range t.apps {
		t.flushApplication(app)
	}
}

func (t *Timeline) flushApplication(app *model.Application) {
	for _, file := range t.apps[app] {
		t.flushOver(file, 0)
	}
}

// Observe implements model.Observer.
func (t *Timeline) Observe(e model.Event) {
	app := e.App
	if app == nil || app.SubmittedAt < t.from {
		return
	}
	switch e.Kind {
	case model.AppSubmitted:
		t.apps[app] = map[string]*spool{}
		t.write(app, record{kind: applicationEntity, id: app.Text, createdAt: e.At, event: "YARN_APPLICATION_CREATED", at: e.At,
			info: `"YARN_APPLICATION_NAME":` + quote(app.Name) + `,"YARN_APPLICATION_TYPE":"` + app.Type + `","YARN_APPLICATION_USER":"` + app.User +
				`","YARN_APPLICATION_QUEUE":"` + app.Queue.Name + `","YARN_APPLICATION_SUBMITTED_TIME":` + number(e.At) +
				`,"YARN_APPLICATION_TAGS":` + quote(tags(app))})
	case model.AttemptRegistered:
		t.write(app, attemptRecord(e, "YARN_APPLICATION_ATTEMPT_REGISTERED", `"YARN_APPLICATION_ATTEMPT_MASTER_CONTAINER":"`+e.Attempt.Master.Text+`"`))
		t.write(app, record{kind: applicationEntity, id: app.Text, event: "YARN_APPLICATION_STATE_UPDATED", at: e.At,
			eventInfo: `"YARN_APPLICATION_STATE":"RUNNING"`, info: `"YARN_APPLICATION_STATE":"RUNNING"`})
	case model.AttemptEnded:
		t.write(app, attemptRecord(e, "YARN_APPLICATION_ATTEMPT_FINISHED", `"YARN_APPLICATION_ATTEMPT_STATE":"`+string(e.Attempt.FinalState)+`"`))
	case model.AppEnded:
		t.write(app, record{kind: applicationEntity, id: app.Text, event: "YARN_APPLICATION_FINISHED", at: app.FinishedAt,
			info: `"YARN_APPLICATION_STATE":"` + string(app.State) + `","YARN_APPLICATION_FINAL_STATUS":"` + app.FinalStatus +
				`","YARN_APPLICATION_DIAGNOSTICS_INFO":` + quote(t.style.appDiagnostics(app)),
			metrics: metric("YARN_APPLICATION_MEMORY", "NOP", app.FinishedAt, app.Totals.MemorySeconds) + "," +
				metric("YARN_APPLICATION_CPU", "NOP", app.FinishedAt, app.Totals.VCoreSeconds)})
		fallthrough
	case model.AppAbandoned:
		t.flushApplication(app)
		delete(t.apps, app)
	default:
		if e.Container != nil {
			t.containerEvent(e)
		}
	}
}

func attemptRecord(e model.Event, event, info string) record {
	return record{kind: attemptEntity, id: e.Attempt.Text, prefix: math.MaxInt64 - int64(e.Attempt.Number), event: event, at: e.At, info: info}
}

func (t *Timeline) containerEvent(e model.Event) {
	c := e.Container
	r := record{kind: containerEntity, id: c.Text, prefix: math.MaxInt64 - c.ID.Number, at: e.At}
	parent := `"SYSTEM_INFO_PARENT_ENTITY":{"type":"` + attemptEntity + `","id":"` + c.Attempt.Text + `"}`
	switch e.Kind {
	case model.ContainerAllocated:
		r.event, r.createdAt, r.info = "YARN_RM_CONTAINER_CREATED", e.At, allocation(c, number(c.Priority))
	case model.ContainerCreated:
		r.event, r.createdAt, r.info = "YARN_CONTAINER_CREATED", e.At, allocation(c, `"`+number(c.Priority)+`"`)
		t.write(e.App, r)
		r.event, r.createdAt, r.info = "YARN_NM_CONTAINER_LOCALIZATION_STARTED", 0, parent
	case model.ContainerStarted:
		r.event, r.info = "YARN_NM_CONTAINER_LOCALIZATION_FINISHED", parent
	case model.ContainerSampled:
		if !t.usage {
			return
		}
		r.info = parent
		r.metrics = metric("MEMORY", "SUM", e.At, c.Reading.UsedMB*bytesPerMB) + "," + metric("CPU", "SUM", e.At, c.Reading.CPUPercent)
	case model.ContainerExited:
		r.event, r.info = "YARN_CONTAINER_FINISHED", t.ending(c, e.At)
	case model.ContainerReleased:
		r.event, r.info = "YARN_RM_CONTAINER_FINISHED", t.ending(c, e.At)
		t.flushOver(t.write(e.App, r), 0)
		delete(t.apps[e.App], c.Text)
		return
	default:
		return
	}
	t.write(e.App, r)
}

func allocation(c *model.Container, priority string) string {
	return `"YARN_CONTAINER_ALLOCATED_MEMORY":` + number(c.Size.MemoryMB) + `,"YARN_CONTAINER_ALLOCATED_VCORE":` + number(c.Size.VCores) +
		`,"YARN_CONTAINER_ALLOCATED_HOST":"` + c.Node.Host + `","YARN_CONTAINER_ALLOCATED_PORT":` + number(model.NodePort) +
		`,"YARN_CONTAINER_ALLOCATED_PRIORITY":` + priority + `,"YARN_CONTAINER_ALLOCATED_HOST_HTTP_ADDRESS":"` + c.Node.Host + ":" + httpPort + `"`
}

func (t *Timeline) ending(c *model.Container, at schemas.Millis) string {
	return `"YARN_CONTAINER_STATE":"COMPLETE","YARN_CONTAINER_EXIT_STATUS":` + number(c.ExitStatus) +
		`,"YARN_CONTAINER_DIAGNOSTICS_INFO":` + quote(t.style.containerDiagnostics(c)) + `,"YARN_CONTAINER_FINISHED_TIME":` + number(at)
}

func metric(id, aggregation string, at schemas.Millis, value int64) string {
	return `{"type":"SINGLE_VALUE","id":"` + id + `","aggregationOp":"` + aggregation + `","values":{"` + number(at) + `":` + number(value) + `}}`
}

func quote[T string | []string](value T) string {
	text, _ := json.Marshal(value) // cannot fail on strings
	return string(text)
}

// A record is a partial update of one entity, with at most one event.
type record struct {
	kind, id      string
	prefix        int64
	createdAt, at schemas.Millis
	event         string

	info, eventInfo, metrics string // JSON without the outer brackets
}

func (t *Timeline) write(app *model.Application, r record) *spool {
	file := t.apps[app][r.id]
	if file == nil {
		file = &spool{path: t.path(app, r)}
		t.apps[app][r.id] = file
	}
	file.add(`{"type":"`, r.kind, `","id":"`, r.id, `","idprefix":`, number(r.prefix))
	if r.createdAt != 0 {
		file.add(`,"createdtime":`, number(r.createdAt))
	}
	file.add(`,"info":{`, r.info, `},"events":[`)
	if r.event != "" {
		file.add(`{"id":"`, r.event, `","timestamp":`, number(r.at), `,"info":{`, r.eventInfo, `}}`)
	}
	file.add(`],"metrics":[`, r.metrics, `],"configs":{},"isrelatedto":{},"relatesto":{}}`, "\n")
	if t.style.Version < Hadoop32 {
		file.add("\n")
	}
	t.flushOver(file, entityFlushBytes)
	return file
}

func (t *Timeline) path(app *model.Application, r record) string {
	flow, run := app.Name, number(app.SubmittedAt)
	if app.FlowTagged {
		flow, run = app.PipelineID, app.RunID
	}
	return filepath.Join(t.dir, "entities", "yarn_cluster", app.User, strings.ReplaceAll(flow, "/", "_"), "1", run, app.Text, r.kind, r.id+".thist")
}
