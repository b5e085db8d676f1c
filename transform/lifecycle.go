package transform

import (
	"cmp"

	"yarnscope/schemas"
)

func (a *Application) fillContainerRow(row *schemas.ContainerRow, c *container, application *schemas.ApplicationRow, masters masters, endedAt schemas.Millis) {
	f, t := &c.facts, &a.texts
	*row = schemas.ContainerRow{
		Cluster:                application.Cluster,
		ContainerID:            a.containerID(c.containerKey).String(),
		ApplicationID:          application.ApplicationID,
		Attempt:                int64(c.attempt),
		IsAM:                   masters[c.attempt] == c,
		Host:                   f.text(schemas.ContainerHost, t),
		NodePort:               f.optional(schemas.ContainerNodePort),
		NodeHTTPAddress:        f.text(schemas.ContainerNodeHTTPAddress, t),
		Priority:               f.optional(schemas.ContainerPriority),
		Queue:                  cmp.Or(f.text(schemas.ContainerQueue, t), application.Queue),
		NodeLabel:              f.text(schemas.ContainerNodeLabel, t),
		MemoryMB:               f.optional(schemas.ContainerMemoryMB),
		VCores:                 f.optional(schemas.ContainerVCores),
		BilledMB:               c.billed(schemas.ContainerMemoryMB, masters),
		BilledVCores:           c.billed(schemas.ContainerVCores, masters),
		OtherResources:         f.text(schemas.ContainerOtherResources, t),
		ExecutionType:          f.text(schemas.ContainerExecutionType, t),
		Locality:               f.text(schemas.ContainerLocality, t),
		AllocatedAt:            f.time(schemas.ContainerAllocatedAt),
		AcquiredAt:             f.time(schemas.ContainerAcquiredAt),
		ReleasedAt:             f.time(schemas.ContainerReleasedAt),
		ReleasedAs:             f.text(schemas.ContainerReleasedAs, t),
		CreatedAt:              f.time(schemas.ContainerCreatedAt),
		LocalizationStartedAt:  f.time(schemas.ContainerLocalizationStartedAt),
		LocalizationFinishedAt: f.time(schemas.ContainerLocalizationFinishedAt),
		StartedAt:              f.time(schemas.ContainerStartedAt),
		PausedAt:               f.time(schemas.ContainerPausedAt),
		ResumedAt:              f.time(schemas.ContainerResumedAt),
		FinishedAt:             f.time(schemas.ContainerFinishedAt),
		HeldFrom:               c.heldFrom(),
		ExitStatus:             f.optional(schemas.ContainerExitStatus),
		Diagnostics:            f.text(schemas.ContainerDiagnostics, t),
	}
	if until := cmp.Or(c.observedEnd(), endedAt); until != 0 {
		row.HeldUntil = max(until, row.HeldFrom) // the two ends may come from different clocks
	}
	// An attempt's exit status is YARN's own for its AM, so it beats the signal's.
	if attempt := a.attempts[c.attempt]; row.IsAM && attempt != nil && f.trust[schemas.ContainerExitStatus.Slot()] < schemas.Final {
		row.ExitStatus = cmp.Or(attempt.optional(schemas.AttemptExitStatus), row.ExitStatus)
	}
	// A kill or a pause that was only asked for does not explain a clean exit.
	if row.ExitStatus != nil && *row.ExitStatus == exitSuccess && f.trust[schemas.ContainerDiagnostics.Slot()] == schemas.Inferred {
		row.Diagnostics = ""
	}
	c.totals.fill(row)
	row.ExitReason = exitReason(row.ExitStatus)
	row.Outcome = outcome(row, f.text(schemas.ContainerReleasedFrom, t), f.text(schemas.ContainerFinishedAs, t))
}

// onlyProposed is true if just a locality is known, which schedulers also log
// for containers that they go on to reserve or reject.
func (c *container) onlyProposed() bool {
	others := c.facts.trust
	others[schemas.ContainerLocality.Slot()] = 0
	return others == [slots]schemas.Trust{} && c.totals == totals{}
}

// heldFrom is the RM's view where known, else the NM's.
func (c *container) heldFrom() schemas.Millis {
	return c.facts.firstKnown(schemas.ContainerAllocatedAt, schemas.ContainerAcquiredAt, schemas.ContainerCreatedAt,
		schemas.ContainerLocalizationStartedAt, schemas.ContainerLocalizationFinishedAt, schemas.ContainerStartedAt)
}

func (c *container) observedEnd() schemas.Millis {
	return c.facts.firstKnown(schemas.ContainerReleasedAt, schemas.ContainerFinishedAt)
}

// billed is the container's own size, else its AM's.
func (c *container) billed(size schemas.Attribute, masters masters) *int64 {
	if c.facts.has(size) {
		return c.facts.optional(size)
	}
	return masters.size(c.attempt, size)
}
