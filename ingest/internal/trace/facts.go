package trace

import (
	"fmt"

	"github.com/zeebo/xxh3"

	"yarnscope/ingest/internal/record"
	"yarnscope/schemas"
)

const (
	applicationType = "ESTIMATOR_TRACE"
	containerMB     = 1024

	// A short line can describe millions of containers. So that it cannot fill the
	// memory, a larger job gets one wide container for each layer, with the same totals.
	mostSingleContainers = 4096
)

// id hashes all that is kept of the line. The cluster time falls in the first minutes
// of 1970: it stands out, and as the start of an RM it comes before every real application.
func (j *job) id() schemas.ApplicationID {
	hash := xxh3.Hash(fmt.Appendf(nil, "%s %s %d %d %d %d", j.pipeline, j.run, j.submittedAt, j.runningAt, j.finishedAt, j.layers))
	const clusterTimes = 1 << 20
	return schemas.ApplicationID{ClusterTime: 1000 + int64(hash%clusterTimes), Sequence: int32(hash >> 33)}
}

func (j *job) write(w *record.Writer) {
	application := schemas.ContainerID{Application: j.id()}
	w.Text(application, schemas.AppName, schemas.Stated, j.run)
	w.Text(application, schemas.AppTags, schemas.Stated, fmt.Appendf(nil, "TIMELINE_FLOW_NAME_TAG:%s,TIMELINE_FLOW_RUN_ID_TAG:%s", j.pipeline, j.run))
	w.Word(application, schemas.AppType, schemas.Stated, applicationType)
	w.State(application, schemas.StateFinished)
	w.Number(application, schemas.AppSubmissionSeen, schemas.Stated, 1)
	w.Time(application, schemas.AppSubmittedAt, schemas.Stated, j.submittedAt)
	w.Time(application, schemas.AppFinishedAt, schemas.Stated, j.finishedAt)
	if j.submittedAt <= j.runningAt && j.runningAt <= j.finishedAt {
		w.Time(application, schemas.AppRunningAt, schemas.Stated, j.runningAt)
	}

	var containers int64
	for _, l := range j.layers {
		containers += l.containers
	}
	single := containers <= mostSingleContainers
	next := schemas.ContainerID{Application: application.Application, Attempt: 1, Number: 2} // 1 would be the master
	for _, l := range j.layers {
		if single {
			for id := next; id.Number < next.Number+l.containers; id.Number++ {
				j.writeContainer(w, id, l, 1)
			}
		} else {
			j.writeContainer(w, next, l, l.containers)
		}
		next.Number += l.containers
	}
}

func (j *job) writeContainer(w *record.Writer, id schemas.ContainerID, l layer, width int64) {
	w.Time(id, schemas.ContainerAllocatedAt, schemas.Stated, j.at(l.from))
	w.Time(id, schemas.ContainerReleasedAt, schemas.Stated, j.at(l.until))
	w.Number(id, schemas.ContainerMemoryMB, schemas.Stated, width*containerMB)
	w.Number(id, schemas.ContainerVCores, schemas.Stated, width)
}
