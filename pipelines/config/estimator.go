package config

// Estimator says how reservations are estimated.
type Estimator struct{}

func defaultEstimator() Estimator { return Estimator{} }

func (*Estimator) validate() error { return nil }
