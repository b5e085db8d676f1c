package pipelines

import (
	"yarnscope/internal/monitor"
	"yarnscope/pipelines/config"
	"yarnscope/pipelines/internal/kafka"
)

// profilers returns what samples this host. Without Kafka, client is nil.
func profilers(_ config.Config, _ *kafka.Client, _ *monitor.Monitor) ([]feeder, error) {
	return nil, nil
}
