package config

import (
	"errors"
	"fmt"
	"math"
)

// Reports says what resources cost and whose they are.
type Reports struct {
	GBHourPrice    float64 `yaml:"gb_hour_price"`    // 0: none
	VCoreHourPrice float64 `yaml:"vcore_hour_price"` // 0: none
	Teams          []Team  `yaml:"teams"`
}

// Team owns the applications that match any of its lists, and no earlier team's.
type Team struct {
	Name      string   `yaml:"name"`
	Users     []string `yaml:"users"`
	Queues    []string `yaml:"queues"` // with the queues beneath them
	Pipelines []string `yaml:"pipelines"`
	Tags      []string `yaml:"tags"`
}

func defaultReports() Reports { return Reports{} }

func (r *Reports) validate() error {
	var problems []error
	if !isPrice(r.GBHourPrice) {
		problems = append(problems, errors.New("--gb-hour-price must be a number from 0 up, such as 0.005"))
	}
	if !isPrice(r.VCoreHourPrice) {
		problems = append(problems, errors.New("--vcore-hour-price must be a number from 0 up, such as 0.03"))
	}
	for i, team := range r.Teams {
		if team.Name == "" || len(team.Users)+len(team.Queues)+len(team.Pipelines)+len(team.Tags) == 0 {
			problems = append(problems, fmt.Errorf("reports: team %d needs a name, and users, queues, pipelines or tags", i+1))
		}
	}
	return errors.Join(problems...)
}

func isPrice(price float64) bool { return price >= 0 && !math.IsInf(price, 1) }
