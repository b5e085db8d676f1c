package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"yarnscope/internal/monitor"
	"yarnscope/pipelines/config"
)

// RunDaemon runs a loop, and meanwhile serves its metrics and health on --listen.
func (s *Settings) RunDaemon(command *cobra.Command, loop func(context.Context, config.Config, *monitor.Monitor) error) error {
	mon := s.Monitor(command)
	if s.Listen == "" {
		return loop(command.Context(), s.Config, mon)
	}
	listener, err := net.Listen("tcp", s.Listen)
	if err != nil {
		return fmt.Errorf("%w; choose another --listen", err)
	}
	mux := http.NewServeMux()
	mon.Routes(mux)
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute}
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			mon.Log.Error("metrics are no longer served", "error", err)
		}
	}()
	mon.Log.Info("serving /metrics and /healthz", "address", listener.Addr().String())
	err = errors.Join(loop(command.Context(), s.Config, mon), server.Close())
	<-stopped
	return err
}

// NeedBrokers fails unless Kafka's address is set.
func (s *Settings) NeedBrokers() error {
	if len(s.Kafka.Brokers) == 0 {
		return Usagef("--brokers is required, such as --brokers kafka1:9092,kafka2:9092")
	}
	return nil
}

// NeedSources fails unless there is something to follow.
func (s *Settings) NeedSources() error {
	if len(s.Follow) == 0 && !s.Polling.Any() && !s.Profiling.Any() {
		return Usagef("--follow is required, such as --follow /var/log/hadoop-yarn")
	}
	return nil
}
