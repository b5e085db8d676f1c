package model

import (
	"math/rand/v2"

	"yarnscope/schemas"
)

const (
	masterUsage = 0.7
	mbPerGB     = 1024
	halfGB      = mbPerGB / 2
)

// VirtualLimitMB is the container's limit at YARN's default ratio of 2.1.
func (c *Container) VirtualLimitMB() float64 { return 2.1 * float64(c.Size.MemoryMB) }

// noise returns a number in [0, 1) for the container's next reading. It leaves
// the cluster's generator alone, so that the usage interval changes only usage.
func (c *Container) noise() float64 {
	var source rand.PCG
	source.Seed(uint64(c.AllocatedAt)*uint64(c.PID), uint64(c.Samples))
	return float64(source.Uint64()>>11) / (1 << 53)
}

// monitor reads a container's usage at every interval. The first reading comes
// within the expected length, so that a coarse interval misses few containers.
func (m *Cluster) monitor(c *Container, length schemas.Millis) {
	interval := m.settings.UsageInterval
	if interval == 0 {
		return
	}
	if c.Role != "" {
		interval = min(interval, mlInterval)
	}
	var read func()
	read = func() {
		if c.running() {
			m.sample(c)
			m.after(interval, read)
		}
	}
	m.after(1+scale(min(interval, length), 0.2+0.7*c.noise()), read)
}

// sample takes a reading, which is over the limit if the container is being
// killed for that. Two readings in one millisecond count as one.
func (m *Cluster) sample(c *Container) {
	limit, noise := c.Size.MemoryMB, c.noise()
	warmth := min(1, 0.5+float64(m.now-c.StartedAt)/float64(20*second))
	used := min(limit, printable(float64(limit)*c.usage*warmth*(0.9+0.2*noise)))
	reading := Reading{
		At:         m.now,
		UsedMB:     used,
		VirtualMB:  printable(float64(limit)*0.75 + float64(used)),
		CPUPercent: int64(float64(100*c.Size.VCores) * c.usage * (0.7 + 0.5*noise)),
	}
	switch c.ExitStatus {
	case ExitPhysicalMemory:
		reading.UsedMB = limit + halfGB
	case ExitVirtualMemory:
		reading.VirtualMB = printable(c.VirtualLimitMB() + halfGB)
	}
	if c.Reading.At != m.now {
		c.Samples++
	}
	c.Reading, c.PeakUsedMB = reading, max(c.PeakUsedMB, reading.UsedMB)
	m.emitContainer(ContainerSampled, c)
}

// printable rounds to a size that one decimal of MB or GB states exactly.
func printable(mb float64) int64 {
	if mb < mbPerGB {
		return int64(mb)
	}
	return int64(mb/halfGB+0.5) * halfGB
}
