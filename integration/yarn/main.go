// Command yarn runs a real Hadoop YARN cluster on loopback, runs the standard workload on it and
// leaves it up until interrupted. With -record it saves what the cluster wrote and exits instead.
// With -bin it also runs Kafka, an agent and a transformer.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"

	"yarnscope/integration/internal/harness"
)

func main() {
	port := flag.Int("port", 8088, "port of the ResourceManager's web server")
	idle := flag.Bool("idle", false, "run no workload")
	recording := flag.String("record", "", "save the run's logs, timeline files and replies in this `folder`, then exit")
	bin := flag.String("bin", "", "feed a lake through Kafka, with the yarnscope in this `folder`")
	flag.Parse()
	if err := run(*port, *idle, *recording, *bin); err != nil {
		log.Fatal(err)
	}
}

func run(port int, idle bool, recording, bin string) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	fmt.Println("Starting YARN. The first start downloads it.")
	cluster, err := harness.NewYARN(ctx, harness.YARNOptions{Port: port, TimelineReader: true})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Close()) }()

	fmt.Printf("ResourceManager  %s\n", cluster.RM)
	for _, node := range cluster.Nodes {
		fmt.Printf("%-16s %s\n", node.Host, node.URL)
	}
	fmt.Printf("timeline reader  %s\nlogs             %s\ntimeline files   %s\n", cluster.Timeline, cluster.LogDir, cluster.TimelineDir)

	if bin != "" {
		stopPipeline, startErr := startPipeline(ctx, cluster, bin)
		if startErr != nil {
			return startErr
		}
		defer func() { err = errors.Join(err, stopPipeline()) }()
	}
	if !idle {
		if err := runWorkload(ctx, cluster); err != nil {
			return err
		}
	}
	if recording != "" {
		return cluster.Record(ctx, recording)
	}
	fmt.Println("Ready. Ctrl-C stops the cluster and removes its files.")
	<-ctx.Done()
	return nil
}

func runWorkload(ctx context.Context, cluster *harness.YARN) error {
	fmt.Println("Running the workload.")
	workload, err := cluster.RunWorkload(ctx)
	if err != nil {
		return err
	}
	for _, app := range workload.Applications() {
		report := app.Ended
		fmt.Printf("%s  %-24s %-9s %7d MB-seconds\n", report.ID, report.Name, report.FinalStatus, report.MemorySeconds)
	}
	return nil
}
