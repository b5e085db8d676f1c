package cli

// ProfilingFlags is a group of flags for Bind.
var ProfilingFlags []string

func (s *Settings) defineProfilingFlags() {}
