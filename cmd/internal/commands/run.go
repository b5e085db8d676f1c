package commands

import (
	"github.com/spf13/cobra"

	"yarnscope/cmd/internal/cli"
	"yarnscope/pipelines"
)

func runCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "run --follow PATH --data DIR",
		Short: "Follow files into a lake, without Kafka",
		Long: `Run an agent and a transformer in one process, without Kafka. The positions in
the files are kept in the lake unless --state names another folder.`,
		Example: `  yarnscope run --follow /var/log/hadoop-yarn --data /srv/yarnscope
  yarnscope run --follow '/logs/*/hadoop-*-nodemanager-*.log' --follow /logs/rm1 --listen 127.0.0.1:9998`,
		Args: cobra.NoArgs,
	}
	s := cli.Bind(command, cli.FollowFlags, cli.ReaderFlags, cli.PollingFlags, cli.ProfilingFlags, cli.WriterFlags, cli.DaemonFlags, []string{"commit-interval"})
	command.RunE = func(command *cobra.Command, _ []string) error {
		if err := s.NeedSources(); err != nil {
			return err
		}
		return s.RunDaemon(command, pipelines.Run)
	}
	return command
}
