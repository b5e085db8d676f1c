// Package model is a discrete-event YARN cluster. It does no I/O and reads no
// clock: the same Settings give the same Events in the same order, however the
// run is cut into steps. No node is ever allocated beyond its capacity, and
// memory follows the applications that have not ended.
package model

import "yarnscope/schemas"

// An Observer turns events into a file format or into the truth. It must not
// change what an event points to, and those values move on after it returns.
type Observer interface {
	Observe(Event)
}

// An Event is one change in the cluster. Events come in time order. One about a
// container also names its node, attempt and application.
type Event struct {
	Kind      Kind
	At        schemas.Millis
	RM        *RM
	Node      *Node
	App       *Application
	Attempt   *Attempt
	Container *Container
}

// Kind says what an Event reports.
type Kind uint8

// What happens to daemons, applications, attempts and containers.
const (
	RMStarted Kind = iota + 1
	RMActive
	NodeStarted
	NodeRegistered
	NodeLost

	AppSubmitted
	AppKillRequested
	AppEnded     // the RM wrote its summary; every container has been released
	AppAbandoned // an RM without its predecessor's state started
	AppRecovered // by a restarted RM, whether it had ended or not

	AttemptAdded
	AttemptRegistered
	AttemptUnregistered
	AttemptEnded

	ContainerReserved
	ContainerUnreserved
	ContainerAllocated
	ContainerAcquired
	ContainerCreated // on its node, where localization begins
	ContainerStarted
	ContainerSampled // Container.Reading is new
	ContainerExited  // on its node
	ContainerReleased
	ContainerRecovered
)

// Exit statuses, as in YARN's ContainerExitStatus.
const (
	ExitSuccess           = 0
	ExitError             = 1
	ExitAborted           = -100
	ExitPreempted         = -102
	ExitVirtualMemory     = -103
	ExitPhysicalMemory    = -104
	ExitKilledByMaster    = -105
	ExitKilledByRM        = -106
	ExitKilledAfterApp    = -107
	ExitKilledByScheduler = -108
	ExitUnknown           = -1000
)

// Outcome is how a container ended, spelled as in the containers table.
type Outcome string

// The outcomes. A container that has not ended has none.
const (
	Succeeded    Outcome = "succeeded"
	Stopped      Outcome = "stopped"
	Failed       Outcome = "failed"
	Preempted    Outcome = "preempted"
	MemoryKilled Outcome = "memory_killed"
	LostWithNode Outcome = "node_lost"
	Unused       Outcome = "unused"
)

// State is an application's state, or an attempt's final one.
type State string

// YARN's states, and one for an application that a restart dropped.
const (
	StateAccepted  State = "ACCEPTED"
	StateRunning   State = "RUNNING"
	StateFinished  State = "FINISHED"
	StateFailed    State = "FAILED"
	StateKilled    State = "KILLED"
	StateAbandoned State = "ABANDONED"
)
