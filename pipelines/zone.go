package pipelines

import (
	"fmt"
	"slices"
	"time"

	"yarnscope/pipelines/config"
	"yarnscope/sinks/lake"
)

// recordedZone returns the zone in which a cluster's logs were last read, or nil.
func recordedZone(dir, cluster string) *time.Location {
	settings, _ := lake.ReadSettings(dir) // opening the lake reports what is wrong with it
	var zone config.Zone
	for _, recorded := range settings.Zones {
		if recorded.Cluster == cluster {
			_ = zone.UnmarshalText([]byte(recorded.Zone)) // an unknown name is no zone
		}
	}
	return zone.Location
}

// recordZone notes a cluster's zone. Two zones that were both given must agree,
// since the same line read in each would give different rows. An inferred zone
// is evidence about its own logs only, and binds no others.
func recordZone(l *lake.Lake, cluster string, zone *time.Location, inferred bool) error {
	return l.Update(func(settings *lake.Settings) error {
		latest := lake.ClusterZone{Cluster: cluster, Zone: zone.String(), Inferred: inferred}
		at := slices.IndexFunc(settings.Zones, func(z lake.ClusterZone) bool { return z.Cluster == cluster })
		switch {
		case at < 0:
			settings.Zones = append(settings.Zones, latest)
		case settings.Zones[at].Inferred:
			settings.Zones[at] = latest
		case !inferred && !sameZone(settings.Zones[at].Zone, zone):
			return fmt.Errorf("lake %s holds the logs of cluster %q as read in the zone %s, not %s; use --timezone %[3]s, another --cluster, or a new lake",
				l.Dir(), cluster, settings.Zones[at].Zone, zone)
		}
		return nil
	})
}

// sameZone compares offsets in winter and summer, since one zone has many names.
func sameZone(name string, zone *time.Location) bool {
	var named config.Zone
	if named.UnmarshalText([]byte(name)) != nil || named.Location == nil {
		return false
	}
	for _, month := range []time.Month{time.January, time.July} {
		year := time.Now().Year()
		if !time.Date(year, month, 1, 12, 0, 0, 0, zone).Equal(time.Date(year, month, 1, 12, 0, 0, 0, named.Location)) {
			return false
		}
	}
	return true
}
