package config

// Profiling says how the agent samples stacks.
type Profiling struct{}

func defaultProfiling() Profiling { return Profiling{} }

func (*Profiling) validate() error { return nil }

// Any reports whether the agent profiles, continuously or on request.
func (*Profiling) Any() bool { return false }
