package cli

// PollingFlags is a group of flags for Bind.
var PollingFlags []string

func (s *Settings) definePollingFlags() {}
