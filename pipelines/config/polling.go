package config

// Polling says which endpoints to poll.
type Polling struct{}

func defaultPolling() Polling { return Polling{} }

func (*Polling) validate() error { return nil }

// Any reports whether there is anything to poll.
func (*Polling) Any() bool { return false }
