package commands

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"yarnscope/cmd/internal/cli"
	"yarnscope/internal/query"
	"yarnscope/internal/simulate"
	"yarnscope/internal/tabular"
	"yarnscope/pipelines"
)

var demoFindings = []struct{ question, sql string }{
	{"Who wastes memory?", `SELECT pipeline_id, round(sum((a.memory_mb - avg_used_mb) * epoch(ends_at - starts_at)) / 1024 / 3600) AS unused_gb_hours
FROM allocations a JOIN containers USING (cluster, container_id) GROUP BY ALL ORDER BY 2 DESC NULLS LAST LIMIT 3`},
	{"Which containers were killed for memory?", `SELECT container_id, host, memory_mb, peak_used_mb, exit_reason
FROM containers WHERE outcome = 'memory_killed' ORDER BY held_until DESC LIMIT 3`},
}

func demoCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "demo [--data DIR]",
		Short:   "Simulate a cluster, run the pipeline on its files, and print findings",
		Example: "  yarnscope demo",
		Args:    cobra.NoArgs,
	}
	s := cli.Bind(command, []string{"data"})
	command.RunE = func(command *cobra.Command, _ []string) error {
		files, err := os.MkdirTemp("", "yarnscope-demo-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(files)
		if _, err := simulate.Write(files, simulate.Demo()); err != nil {
			return err
		}
		s.Cluster, s.Kafka.Brokers = "simulated", nil
		if _, err := pipelines.Import(command.Context(), s.Config, []string{files}, nil, s.Monitor(command), func(int64, int64) {}); err != nil {
			return err
		}
		return withLake(command, s, func(db *query.DB) error {
			fmt.Fprintln(command.OutOrStdout(), "All of this data is simulated.")
			for _, finding := range demoFindings {
				fmt.Fprintf(command.OutOrStdout(), "\n%s\n", finding.question)
				if err := db.Write(command.Context(), tabular.Table.NewWriter(command.OutOrStdout()), finding.sql); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return command
}
