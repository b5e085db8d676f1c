//go:build integration

package harness_test

import (
	"crypto/tls"
	"crypto/x509"
	"os"
	"testing"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/sasl"
	"github.com/segmentio/kafka-go/sasl/plain"
	"github.com/segmentio/kafka-go/sasl/scram"

	"yarnscope/integration/internal/harness"
)

func TestKafka(t *testing.T) {
	broker := harness.StartKafka(t, harness.KafkaOptions{Secure: true})
	t.Run("secure listeners admit only the right clients", func(t *testing.T) { testListeners(t, broker.Secure) })
	t.Run("messages survive a kill and a stop", func(t *testing.T) { testRestarts(t, broker) })
}

func testListeners(t *testing.T, secure *harness.SecureListeners) {
	authority, err := os.ReadFile(secure.CAFile)
	check(t, err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(authority)
	client, err := tls.LoadX509KeyPair(secure.ClientCertFile, secure.ClientKeyFile)
	check(t, err)
	scram256, err := scram.Mechanism(scram.SHA256, secure.User, secure.Password)
	check(t, err)
	scram512, err := scram.Mechanism(scram.SHA512, secure.User, secure.Password)
	check(t, err)
	anonymous := &tls.Config{RootCAs: roots}
	identified := &tls.Config{RootCAs: roots, Certificates: []tls.Certificate{client}}

	for _, c := range []struct {
		name, address string
		tls           *tls.Config
		sasl          sasl.Mechanism
		admitted      bool
	}{
		{"TLS", secure.TLS, anonymous, nil, true},
		{"mutual TLS", secure.MutualTLS, identified, nil, true},
		{"mutual TLS without a certificate", secure.MutualTLS, anonymous, nil, false},
		{"PLAIN", secure.SASL, nil, plain.Mechanism{Username: secure.User, Password: secure.Password}, true},
		{"PLAIN with a wrong password", secure.SASL, nil, plain.Mechanism{Username: secure.User, Password: "wrong"}, false},
		{"SCRAM-SHA-256", secure.SASL, nil, scram256, true},
		{"SCRAM-SHA-512 over TLS", secure.SASLOverTLS, anonymous, scram512, true},
	} {
		transport := &kafka.Transport{TLS: c.tls, SASL: c.sasl, DialTimeout: time.Minute}
		client := kafka.Client{Addr: kafka.TCP(c.address), Transport: transport}
		if _, err := client.Metadata(t.Context(), &kafka.MetadataRequest{}); (err == nil) != c.admitted {
			t.Errorf("%s: want admitted = %t, got error %v", c.name, c.admitted, err)
		}
		transport.CloseIdleConnections()
	}
}

func testRestarts(t *testing.T, broker *harness.Kafka) {
	admin, err := kafka.Dial("tcp", broker.Address)
	check(t, err)
	defer admin.Close()
	check(t, admin.CreateTopics(kafka.TopicConfig{Topic: "kept", NumPartitions: 1, ReplicationFactor: 1}))
	writer := &kafka.Writer{Addr: kafka.TCP(broker.Address), Topic: "kept", RequiredAcks: kafka.RequireAll, BatchSize: 1}
	check(t, broker.Stop())
	check(t, broker.Start())
	check(t, writer.WriteMessages(t.Context(), kafka.Message{Value: []byte("hello")}))
	check(t, writer.Close())

	broker.Kill()
	if conn, err := kafka.Dial("tcp", broker.Address); err == nil {
		t.Fatalf("a killed broker still listens on %s", conn.RemoteAddr())
	}
	check(t, broker.Start())

	reader := kafka.NewReader(kafka.ReaderConfig{Brokers: []string{broker.Address}, Topic: "kept", GroupID: "readers", MaxWait: time.Second})
	defer reader.Close()
	message, err := reader.ReadMessage(t.Context())
	check(t, err)
	if string(message.Value) != "hello" {
		t.Errorf("read %q after the restart, want hello", message.Value)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
