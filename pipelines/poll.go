package pipelines

import (
	"yarnscope/internal/monitor"
	"yarnscope/pipelines/config"
)

func pollers(config.Config, *monitor.Monitor) ([]feeder, error) { return nil, nil }
