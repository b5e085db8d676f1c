package schemas

// Absent stands for a number that a record does not give. It is stored as NULL.
const Absent = -1

// Usage is one reading of a container's processes.
type Usage struct {
	Container       ContainerID
	At              Millis
	UsedBytes       int64 // resident memory, or Absent
	VirtualBytes    int64 // or Absent
	CPUMilliPercent int64 // 100,000 is one core; or Absent
}

// Stack is the samples of one call stack in one thread during one window.
type Stack struct {
	Container  ContainerID // zero if the process was in none
	Host       string
	Capture    string // names the recording, so that two of the same moment both count
	StartsAt   Millis
	EndsAt     Millis
	Kind       string // StackCPU, StackBlocked or StackPreempted
	Thread     string
	Frames     string // folded, root first, without the thread
	Samples    int64
	Weight     int64
	WeightUnit string // Nanoseconds, "samples", or the name of a hardware event
}

// Kinds of Stack, and the unit of weights that are times.
const (
	StackCPU       = "cpu"
	StackBlocked   = "blocked"
	StackPreempted = "preempted"
	Nanoseconds    = "nanoseconds"
)

// NodeEvent is an RM's start or stop, or a node's registration or change of state.
type NodeEvent struct {
	Host     string // empty for an RM whose record does not name it
	Port     int64  // or Absent
	At       Millis
	Event    string // one of the constants below, or the node's new state as YARN spells it
	Reason   string
	MemoryMB int64 // capacity, or Absent
	VCores   int64 // or Absent
}

// Values of NodeEvent.Event other than node states (RUNNING, UNHEALTHY, LOST...).
const (
	RMStarted      = "RM_STARTED"  // an RM begins to become active; any recovery follows
	RMFailover     = "RM_FAILOVER" // an audit line says that an RM of a pair has become active
	RMStopped      = "RM_STOPPED"
	NodeRegistered = "REGISTERED"
)

// Metric is one reading of one JMX attribute.
type Metric struct {
	Host  string
	At    Millis // or 0 for a saved dump that does not say
	Bean  string
	Name  string
	Value float64
}

// Reject is a record that looks like ours but cannot be read.
type Reject struct {
	Host       string
	Source     string
	ByteOffset int64
	At         Millis // the record's own stamp, or 0
	Reason     string
	RawText    string
}

// Source is a reader's report on one file, timeline tree or endpoint. The latest
// report replaces earlier ones.
type Source struct {
	Host        string
	Name        string // path or URL
	Format      string
	ReportedAt  Millis // by the reader's clock
	LastEventAt Millis // or 0
	Followed    bool   // a daemon is reading it, so further reports are due
	UnreadBytes int64
	Problem     string // why it cannot be read now, or empty
}

// Gap is input that is known, or likely, to be lost.
type Gap struct {
	Host      string
	Source    string
	NoticedAt Millis
	Reason    string
}
