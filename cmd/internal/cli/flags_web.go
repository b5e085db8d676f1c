package cli

// WebFlags is a group of flags for Bind.
var WebFlags []string

func (s *Settings) defineWebFlags() {}
