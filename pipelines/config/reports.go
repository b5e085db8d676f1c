package config

// Reports says prices and teams.
type Reports struct{}

func defaultReports() Reports { return Reports{} }

func (*Reports) validate() error { return nil }
