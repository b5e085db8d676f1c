package shard

import (
	"slices"

	"yarnscope/schemas"
	"yarnscope/transform"
)

func expire(c *change, cluster *cluster) error {
	for _, series := range cluster.series {
		series.expire(c)
	}
	return cluster.applications.expire(c)
}

// expire removes whole applications that have been idle since before the horizon.
func (a *applications) expire(c *change) error {
	for _, segment := range c.files[schemas.Applications] {
		// A live application expires once it has settled, as an idle one soon does.
		if segment.Live || !c.expired(segment.Earliest) && !a.abandonedLongAgo(c, segment.HeldSince) {
			continue
		}
		removeSegment(c, segment)
		if c.expired(segment.Latest) && segment.HeldSince == 0 {
			continue
		}
		stored, err := readSegment(c, segment)
		if err != nil {
			return err
		}
		kept := slices.DeleteFunc(stored, func(application *transform.Application) bool { return a.expired(c, application) })
		if err := writeSettled(c, kept); err != nil {
			return err
		}
	}
	return nil
}

func (a *applications) expired(c *change, application *transform.Application) bool {
	at, holding := application.LastActive()
	if holding {
		return a.abandonedLongAgo(c, at)
	}
	return c.expired(at)
}

// A silent application that holds containers may be running still, unless an RM
// has started since and said nothing of it.
func (a *applications) abandonedLongAgo(c *change, lastActive schemas.Millis) bool {
	return c.expired(lastActive) && lastActive < a.newestRM
}

// expired reports whether retention has passed a known instant.
func (c *change) expired(at schemas.Millis) bool { return at != 0 && at < c.Progress.Horizon }
