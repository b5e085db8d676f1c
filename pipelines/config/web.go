package config

// Web says how the pages are served.
type Web struct{}

func defaultWeb() Web { return Web{} }

func (*Web) validate() error { return nil }
