package schemas

// A Fact is one thing that one record says about an application, an attempt or
// a container. A log line gives a few. Facts about the same attribute of the
// same subject compete: see Trust.
type Fact struct {
	Subject   ContainerID // as much of the id as the attribute's Scope needs, the rest zero
	Attribute Attribute
	Trust     Trust
	Number    int64  // the value of a time (as Millis) or a number
	Text      string // the value of a text, never empty
}

// Trust ranks the sources of a fact. The higher trust wins, and among equals the
// attribute's Preference decides, so the winner never depends on arrival order.
type Trust uint8

// The gaps leave room for ranks between these.
const (
	Secondhand Trust = 5  // what a framework, not YARN, says of its containers
	Inferred   Trust = 10 // deduced, or only asked for: a requested queue, a host from a file's name
	Coarse     Trust = 20 // stated, with a whole-second stamp
	Stated     Trust = 30 // stated by a record about the subject
	Final      Trust = 40 // YARN's last word: the summary, the size at release, its own exit status
)

// Attribute says what a Fact is about. The numbers are stored: add only at the
// end of a block.
type Attribute uint8

// Attributes of an application.
const (
	AppName Attribute = iota + 1
	AppUser
	AppQueue
	AppType
	AppTags        // sorted, joined by commas
	AppState       // a State
	AppFinalStatus // SUCCEEDED, FAILED, KILLED or UNDEFINED
	AppDiagnostics
	AppCallerContext
	AppSubmittedAt
	AppSubmissionSeen // 1: the submission itself was read, not just a later mention of it
	AppAcceptedAt
	AppRunningAt
	AppFinishedAt
	AppEndedAt     // when the RM logged the end, which can be seconds after AppFinishedAt
	AppSeenAliveAt // when an RM last showed that it holds the application unfinished, as on recovery
	AppRMMemorySeconds
	AppRMVCoreSeconds
)

// Attributes of an attempt.
const (
	AttemptStartedAt Attribute = iota + Attribute(AttemptScope)<<scopeShift + 1
	AttemptRegisteredAt
	AttemptFinishedAt
	AttemptFinalState // FINISHED, FAILED or KILLED
	AttemptExitStatus // of its AM
	AttemptMaster     // the Number of its AM's container
	AttemptMLJob      // an MLJob, as MLText writes it
)

// Attributes of a container. Any but ContainerLocality shows that it held
// resources, so a reservation must have no other.
const (
	ContainerAllocatedAt Attribute = iota + Attribute(ContainerScope)<<scopeShift + 1
	ContainerAcquiredAt
	ContainerReleasedAt
	ContainerReleasedFrom // the RM's state before the release: ALLOCATED, ACQUIRED or RUNNING
	ContainerReleasedAs   // and after it: COMPLETED, RELEASED, KILLED or EXPIRED
	ContainerCreatedAt
	ContainerLocalizationStartedAt
	ContainerLocalizationFinishedAt
	ContainerStartedAt
	ContainerPausedAt
	ContainerResumedAt
	ContainerFinishedAt
	ContainerFinishedAs // the NM's verdict: SUCCEEDED, FAILED or KILLED
	ContainerExitStatus
	ContainerDiagnostics
	ContainerHost
	ContainerNodePort
	ContainerNodeHTTPAddress // host:port, without a scheme
	ContainerPriority
	ContainerQueue
	ContainerNodeLabel
	ContainerMemoryMB
	ContainerVCores
	ContainerOtherResources // as YARN prints them: "yarn.io/gpu: 1, example.com/disk: 5G"
	ContainerExecutionType  // GUARANTEED or OPPORTUNISTIC
	ContainerLocality       // NODE_LOCAL, RACK_LOCAL or OFF_SWITCH
	ContainerML             // an MLContainer, as MLText writes it
)

// State is how far an application has come. States only advance, so one whose
// attempt failed stays StateRunning while it waits for the next.
type State int64

// The states of YARN's API, in order.
const (
	StateSubmitted State = iota + 1
	StateAccepted
	StateRunning
	StateFinished
	StateFailed
	StateKilled
)

var stateNames = [...]string{"", "SUBMITTED", "ACCEPTED", "RUNNING", "FINISHED", "FAILED", "KILLED"}

// ParseState returns the State that YARN calls name, or 0.
func ParseState(name string) State {
	for state, known := range stateNames {
		if name == known {
			return State(state)
		}
	}
	return 0
}

func (s State) String() string {
	if s < 0 || int(s) >= len(stateNames) {
		return ""
	}
	return stateNames[s]
}

// Ended reports whether s is terminal.
func (s State) Ended() bool { return s >= StateFinished }
