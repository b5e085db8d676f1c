package testkit

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
)

// FakeKafka starts a broker that speaks Kafka's protocol on loopback, in this process.
func FakeKafka(t testing.TB, options ...kfake.Opt) *kfake.Cluster {
	t.Helper()
	broker, err := kfake.NewCluster(append(options, kfake.NumBrokers(1), kfake.GroupMinSessionTimeout(time.Second))...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(broker.Close)
	return broker
}
