package cli

// ReportsFlags is a group of flags for Bind.
var ReportsFlags []string

func (s *Settings) defineReportsFlags() {}
