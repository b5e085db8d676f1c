package schemas

// RecurrenceRule assigns applications to a pipeline and run. Name, User and
// Queue are regular expressions that must match the whole value; an empty one
// matches all. Pipeline and Run may use Name's groups as $1 or ${group}.
type RecurrenceRule struct {
	Name     string `json:"name,omitempty" yaml:"name"`
	User     string `json:"user,omitempty" yaml:"user"`
	Queue    string `json:"queue,omitempty" yaml:"queue"`
	Pipeline string `json:"pipeline" yaml:"pipeline"`
	Run      string `json:"run,omitempty" yaml:"run"` // empty: each application is a run
}
