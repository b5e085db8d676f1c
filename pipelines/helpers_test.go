package pipelines_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"

	"yarnscope/internal/monitor"
	"yarnscope/internal/simulate"
	"yarnscope/internal/testkit"
	"yarnscope/internal/testkit/lakes"
	"yarnscope/pipelines"
	"yarnscope/pipelines/config"
	"yarnscope/schemas"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func noProgress(int64, int64) {}

// quick returns settings with a new lake and short intervals.
func quick(t *testing.T) config.Config {
	settings := lakes.Settings(t)
	settings.Linger, settings.CommitInterval, settings.Kafka.SessionTimeout = 50*time.Millisecond, 200*time.Millisecond, 4*time.Second
	settings.Timezone.Location, settings.State = time.UTC, t.TempDir()
	return settings
}

func withKafka(t *testing.T, options ...kfake.Opt) (config.Config, *kfake.Cluster) {
	settings, broker := quick(t), testkit.FakeKafka(t, options...)
	settings.Kafka.Brokers = broker.ListenAddrs()
	return settings, broker
}

func smallCluster() simulate.Config {
	cluster := simulate.Default()
	cluster.Duration = 4 * time.Hour
	return cluster
}

// A daemon is one of the loops, running in this process.
type daemon struct {
	monitor *monitor.Monitor
	stop    func()
}

func start(t *testing.T, loop func(context.Context, config.Config, *monitor.Monitor) error, settings config.Config) daemon {
	ctx, cancel := context.WithCancel(context.Background())
	d, ended := daemon{monitor: lakes.Monitor(t)}, make(chan error, 1)
	go func() { ended <- loop(ctx, settings, d.monitor) }()
	d.stop = sync.OnceFunc(func() {
		cancel()
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(d.stop)
	return d
}

func (d daemon) get(route string) (status int, body string) {
	mux, recorder := http.NewServeMux(), httptest.NewRecorder()
	d.monitor.Routes(mux)
	mux.ServeHTTP(recorder, httptest.NewRequest(http.MethodGet, route, nil))
	return recorder.Code, recorder.Body.String()
}

func (d daemon) awaitHealth(t *testing.T, want int) (body string) {
	t.Helper()
	testkit.Eventually(t, fmt.Sprint("the health check to answer ", want), func() bool {
		var status int
		status, body = d.get("/healthz")
		return status == want
	})
	return body
}

// allocate appends to a log the allocation of a container for each of some applications.
func allocate(t *testing.T, path string, first, last int) {
	file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o666)
	check(t, err)
	for sequence := first; sequence <= last; sequence++ {
		fmt.Fprintf(file, "2026-03-01 12:00:00,%03d INFO rmcontainer.RMContainerImpl: container_1772300000000_%04d_01_000001 Container Transitioned from NEW to ALLOCATED\n",
			sequence%1000, sequence)
	}
	check(t, file.Close())
}

func awaitContainers(t *testing.T, dir string, want int64) {
	t.Helper()
	testkit.Eventually(t, fmt.Sprint(want, " containers"), func() bool { return lakes.Count(t, dir, schemas.Containers) == want })
}

func transformToEnd(t *testing.T, settings config.Config) error {
	return pipelines.TransformUntilEnd(t.Context(), settings, lakes.Monitor(t), noProgress)
}
