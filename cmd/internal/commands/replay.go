package commands

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"yarnscope/cmd/internal/cli"
	"yarnscope/pipelines"
)

func replayCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "replay --brokers LIST --data DIR [--from X] [--to X]",
		Short: "Rebuild a range of the topic into a new lake",
		Long: `Rebuild a range of the topic into a new lake. X is earliest, latest, a time
(Kafka's timestamp: when the agent sent the message), or PARTITION:OFFSET,...
Partitions that are not named are read whole. Applications that the range cuts
have complete = false. A transformer can go on from where a replay ended.`,
		Example: `  yarnscope replay --brokers kafka1:9092 --data /srv/yarnscope-new
  yarnscope replay --brokers kafka1:9092 --data /tmp/night --from 2026-03-01T00:00:00Z --to 2026-03-01T06:00:00Z
  yarnscope replay --brokers kafka1:9092 --data /tmp/tail --from 0:1200,1:980,2:1010,3:1175`,
		Args: cobra.NoArgs,
	}
	s := cli.Bind(command, cli.KafkaFlags, cli.WriterFlags, []string{"timezone"})
	fromText := command.Flags().String("from", "earliest", "first `position` to read")
	toText := command.Flags().String("to", "latest", "`position` at which to stop, which is not read")
	command.RunE = func(command *cobra.Command, _ []string) error {
		if err := s.NeedBrokers(); err != nil {
			return err
		}
		from, err := pipelines.ParsePosition(*fromText, s.Timezone.Location)
		if err != nil {
			return cli.Usagef("--from: %w", err)
		}
		to, err := pipelines.ParsePosition(*toText, s.Timezone.Location)
		if err != nil {
			return cli.Usagef("--to: %w", err)
		}
		began, bar := time.Now(), newProgress(command.ErrOrStderr(), "replaying", "messages")
		err = pipelines.Replay(command.Context(), s.Config, from, to, s.Monitor(command), bar.update)
		bar.close()
		if err != nil {
			return err
		}
		fmt.Fprintf(command.ErrOrStderr(), "Replayed %s of %s messages into %s in %.1f s.\n",
			humanize.Comma(bar.done), humanize.Comma(bar.total), s.Data, time.Since(began).Seconds())
		if command.Context().Err() != nil {
			fmt.Fprintln(command.ErrOrStderr(), "Warning: interrupted. What was read is stored; run the same command again for the rest.")
		}
		return nil
	}
	return command
}
