package cli

// EstimatorFlags is a group of flags for Bind.
var EstimatorFlags []string

func (s *Settings) defineEstimatorFlags() {}
