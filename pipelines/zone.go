package pipelines

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"yarnscope/ingest"
	"yarnscope/pipelines/config"
	"yarnscope/sinks/lake"
)

// The same line read in two zones gives two different times, which no merge can
// undo. So a lake records each cluster's zone, and refuses another.

// hostZone returns this machine's zone, under its IANA name if that can be found.
func hostZone() *time.Location {
	link, _ := os.Readlink("/etc/localtime")
	_, name, _ := strings.Cut(link, "zoneinfo/")
	if zone, err := time.LoadLocation(cmp.Or(os.Getenv("TZ"), name)); err == nil && agree(zone, time.Local, false) {
		return zone
	}
	return time.Local
}

// defaultZone returns this machine's zone, unless the lake in dir has the cluster's logs in another.
func defaultZone(dir, cluster string) *time.Location {
	settings, _ := lake.ReadSettings(dir) // opening the lake reports what is wrong with it
	host := hostZone()
	if at := indexOfCluster(settings.Zones, cluster); at >= 0 {
		if recorded := zoneOf(settings.Zones[at]); !agree(recorded, host, settings.Zones[at].Inferred) {
			return recorded
		}
	}
	return host
}

func daemonZone(l *lake.Lake, settings config.Config) (*time.Location, error) {
	zone := cmp.Or(settings.Timezone.Location, defaultZone(l.Dir(), settings.Cluster))
	return zone, recordZone(l, settings.Cluster, zone, false)
}

// recordChoices records the zones that an import inferred, else the one that it was given or assumed.
func recordChoices(l *lake.Lake, cluster string, choices []ingest.ZoneChoice) error {
	anyInferred := slices.ContainsFunc(choices, func(c ingest.ZoneChoice) bool { return c.Inferred })
	for _, choice := range choices {
		if choice.Inferred == anyInferred {
			if err := recordZone(l, cluster, choice.Zone, choice.Inferred); err != nil {
				return err
			}
		}
	}
	return nil
}

func recordZone(l *lake.Lake, cluster string, zone *time.Location, inferred bool) error {
	return l.Update(func(settings *lake.Settings) error {
		latest := lake.ClusterZone{Cluster: cluster, Zone: zone.String(), Inferred: inferred}
		at := indexOfCluster(settings.Zones, cluster)
		if at < 0 {
			settings.Zones = append(settings.Zones, latest)
			return nil
		}
		switch recorded := &settings.Zones[at]; {
		case recorded.Inferred && inferred: // each is evidence about its own logs
			*recorded = latest
		case !agree(zoneOf(*recorded), zone, recorded.Inferred || inferred):
			return fmt.Errorf("lake %s holds logs of cluster %q as read in the zone %s, not %s; use --timezone %[3]s if that is right, else a new lake or another --cluster",
				l.Dir(), cluster, recorded.Zone, zone)
		case recorded.Inferred && recorded.Zone != latest.Zone:
			*recorded = latest // it may know of daylight saving
		}
		return nil
	})
}

func indexOfCluster(zones []lake.ClusterZone, cluster string) int {
	return slices.IndexFunc(zones, func(z lake.ClusterZone) bool { return z.Cluster == cluster })
}

func zoneOf(recorded lake.ClusterZone) *time.Location {
	var zone config.Zone
	if zone.UnmarshalText([]byte(recorded.Zone)) != nil || zone.Location == nil {
		return time.Local
	}
	return zone.Location
}

// agree compares offsets in winter and summer, since one zone has many names.
// An inferred offset has seen only one season, so one is enough for it.
func agree(a, b *time.Location, inferred bool) bool {
	same := func(month time.Month) bool {
		year := time.Now().Year()
		return time.Date(year, month, 1, 12, 0, 0, 0, a).Equal(time.Date(year, month, 1, 12, 0, 0, 0, b))
	}
	winter, summer := same(time.January), same(time.July)
	return winter && summer || inferred && (winter || summer)
}
