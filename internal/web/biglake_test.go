package web_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"yarnscope/schemas"
	"yarnscope/sinks/lake"
)

// The benchmark's lake is two weeks of 2,000 nodes. Its rows are made up and
// written directly, in files of the pipeline's sizes, because importing the logs
// of 10 million containers would take tens of gigabytes.
const (
	bigDays, bigShards, bigNodes, bigPipelines = 14, 4, 2000, 2000
	bigApplicationsPerDay                      = 14_400 // of 50 containers on average
	widestContainers                           = 20_000
	segmentContainers, seriesRows              = 50_000, 1_000_000

	bigCluster                = "synthetic"
	bigStart   schemas.Millis = 1772323200000
	bigDay     schemas.Millis = 24 * 3600 * 1000
	// The application that has widestContainers.
	widest = bigDays*bigApplicationsPerDay - 1000
)

func bigApplicationID(n int) schemas.ApplicationID {
	return schemas.ApplicationID{ClusterTime: int64(bigStart), Sequence: int32(n + 1)}
}

func bigHost(n int) string { return fmt.Sprintf("node%04d.example", n) }

type bigRows struct {
	random       *rand.Rand
	applications []schemas.ApplicationRow
	containers   []schemas.ContainerRow
	skylines     []schemas.SkylineRow
	usage        []schemas.UsageRow
	stacks       []schemas.StackRow
}

func buildBigLake(dir string) error {
	opened, err := lake.Open(dir, lake.Options{Settings: lake.Settings{Shards: bigShards}})
	if err != nil {
		return err
	}
	defer opened.Close()
	for number := range bigShards {
		shard, err := opened.Claim(number)
		if err != nil {
			return err
		}
		commit := shard.Begin()
		if err := errors.Join(writeBigShard(commit, number), commit.Apply(), shard.Close()); err != nil {
			return err
		}
	}
	return nil
}

func writeBigShard(commit *lake.Commit, shard int) (err error) {
	r := &bigRows{random: rand.New(rand.NewPCG(1, uint64(shard)))}
	var nodes []schemas.NodeEventRow
	for n := shard; n < bigNodes; n += bigShards {
		nodes = append(nodes, schemas.NodeEventRow{
			Cluster: bigCluster, Host: bigHost(n), OccurredAt: bigStart, Event: "REGISTERED", MemoryMB: new(int64(16 << 10)), VCores: new(int64(8)),
		})
	}
	err = flush(commit, schemas.NodeEvents, bigStart, &nodes)
	for n := shard; n < bigDays*bigApplicationsPerDay && err == nil; n += bigShards {
		r.addApplication(n)
		day := bigStart + schemas.Millis(n/bigApplicationsPerDay)*bigDay
		dayEnds := n%bigApplicationsPerDay+bigShards >= bigApplicationsPerDay
		if dayEnds || len(r.containers) >= segmentContainers {
			err = errors.Join(flush(commit, schemas.Applications, day, &r.applications),
				flush(commit, schemas.Containers, day, &r.containers), flush(commit, schemas.Skylines, day, &r.skylines))
		}
		if dayEnds || len(r.usage) >= seriesRows {
			err = errors.Join(err, flush(commit, schemas.ContainerUsage, day, &r.usage), flush(commit, schemas.Stacks, day, &r.stacks))
		}
	}
	return err
}

func flush[Row any](commit *lake.Commit, table string, day schemas.Millis, rows *[]Row) error {
	w := lake.NewWriter[Row](commit)
	err := w.Write(*rows)
	*rows = (*rows)[:0]
	return errors.Join(err, w.Finish(lake.File{Table: table, Name: commit.NewName(), Cluster: bigCluster, Day: day}))
}

func (r *bigRows) addApplication(n int) {
	pipeline, submitted := n%bigPipelines, bigStart+schemas.Millis(n)*bigDay/bigApplicationsPerDay
	a := schemas.ApplicationRow{
		Cluster: bigCluster, ApplicationID: bigApplicationID(n).String(), UserName: fmt.Sprint("user", pipeline%150), Queue: fmt.Sprint("queue", pipeline%12),
		ApplicationType: "MAPREDUCE", State: "FINISHED", FinalStatus: "SUCCEEDED", PipelineID: fmt.Sprint("job", pipeline), RunID: fmt.Sprint(n / bigPipelines),
		SubmittedAt: submitted, AcceptedAt: submitted + 20, RunningAt: submitted + 6000, AttemptCount: 1, ContainerCount: int64(5 + pipeline%91), Complete: true,
		MemoryMBSeconds: new(int64), VCoreSeconds: new(int64), PeakAllocatedMB: new(int64), HeldMB: new(int64), HeldVCores: new(int64),
	}
	if a.Name = a.PipelineID + "-" + a.RunID; n == widest {
		a.ContainerCount = widestContainers
	}
	size, changes := int64(2048<<(pipeline%3)), map[schemas.Millis]int64{}
	for i := range a.ContainerCount {
		c := r.addContainer(&a, schemas.ContainerID{Application: bigApplicationID(n), Attempt: 1, Number: i + 1}, &size, pipeline%50 == 0)
		changes[c.HeldFrom]++
		changes[c.HeldUntil]--
		a.FinishedAt = max(a.FinishedAt, c.HeldUntil)
		*a.MemoryMBSeconds += size * int64(c.HeldUntil-c.HeldFrom) / 1000
		*a.VCoreSeconds += int64(c.HeldUntil-c.HeldFrom) / 1000
	}
	times, held := slices.Sorted(maps.Keys(changes)), int64(0)
	for i, at := range times {
		if held += changes[at]; held > 0 {
			*a.PeakAllocatedMB = max(*a.PeakAllocatedMB, held*size)
			r.skylines = append(r.skylines, schemas.SkylineRow{
				Cluster: bigCluster, ApplicationID: a.ApplicationID, PipelineID: a.PipelineID, RunID: a.RunID,
				StartsAt: at, EndsAt: times[i+1], MemoryMB: new(held * size), VCores: new(held), ContainerCount: held,
			})
		}
	}
	a.LastEventAt, a.RMLastEventAt, a.RMMemorySeconds = a.FinishedAt, a.FinishedAt, a.MemoryMBSeconds
	a.Attempts = []schemas.AttemptRow{{Attempt: 1, AttemptID: "appattempt" + a.ApplicationID[len("application"):] + "_000001", FinalState: "FINISHED", StartedAt: submitted, FinishedAt: a.FinishedAt}}
	r.applications = append(r.applications, a)
}

func (r *bigRows) addContainer(a *schemas.ApplicationRow, id schemas.ContainerID, size *int64, profiled bool) *schemas.ContainerRow {
	from := a.SubmittedAt + schemas.Millis(1000+(id.Number-1)*min(5000, 3_600_000/a.ContainerCount)+r.random.Int64N(100))
	until, used, one := from+schemas.Millis(240_000+r.random.Int64N(240_000)), float64(*size*int64(30+r.random.IntN(50))/100), new(int64(1))
	c := schemas.ContainerRow{
		Cluster: bigCluster, ContainerID: id.String(), ApplicationID: a.ApplicationID, Attempt: 1, IsAM: id.Number == 1, Host: bigHost(r.random.IntN(bigNodes)),
		Priority: one, Queue: a.Queue, MemoryMB: size, VCores: one, BilledMB: size, BilledVCores: one, ExecutionType: "GUARANTEED",
		Locality:    []string{"NODE_LOCAL", "RACK_LOCAL", "OFF_SWITCH"}[r.random.IntN(3)],
		AllocatedAt: from, AcquiredAt: from + 300, CreatedAt: from + 500, LocalizationStartedAt: from + 500, LocalizationFinishedAt: from + 9000, StartedAt: from + 9000,
		FinishedAt: until - 400, ReleasedAt: until, ReleasedAs: "COMPLETED", HeldFrom: from, HeldUntil: until, ExitStatus: new(int64), ExitReason: "SUCCESS", Outcome: "succeeded",
		UsageSamples: 2, PeakUsedMB: &used, AvgUsedMB: &used, AvgCPUPercent: new(80.0),
	}
	switch chance := r.random.IntN(1000); {
	case chance < 5:
		c.ExitStatus, c.ExitReason, c.Outcome = one, "", "failed"
	case chance < 7:
		c.ExitStatus, c.ExitReason, c.Outcome = new(int64(-104)), "KILLED_EXCEEDED_PMEM", "memory_killed"
	case chance < 100:
		c.ExecutionType = "OPPORTUNISTIC"
	}
	for _, at := range []schemas.Millis{from + 60_000, from + 180_000} {
		r.usage = append(r.usage, schemas.UsageRow{Cluster: bigCluster, ContainerID: c.ContainerID, ApplicationID: a.ApplicationID, SampledAt: at, UsedMB: &used, CPUPercent: c.AvgCPUPercent})
	}
	for i := 0; profiled && i < 5; i++ {
		c.StackSamples += 10
		r.stacks = append(r.stacks, schemas.StackRow{
			Cluster: bigCluster, ContainerID: c.ContainerID, ApplicationID: a.ApplicationID, Host: c.Host, StartsAt: from, EndsAt: until, Kind: schemas.StackCPU,
			Stack: fmt.Sprintf("main;Task.run;Stage%d.apply;Step%d.next", i, r.random.IntN(40)), Samples: 10, Weight: 10, WeightUnit: "samples",
		})
	}
	r.containers = append(r.containers, c)
	return &c
}
