// Package kafka carries batches of events through one topic.
//
// It promises delivery at least once and nothing more: a send counts only when
// every in-sync replica has it, and a fetch never passes over an offset without
// saying so. Retrying and remembering offsets are the caller's.
package kafka

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"syscall"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/sasl"
	"github.com/segmentio/kafka-go/sasl/plain"
	"github.com/segmentio/kafka-go/sasl/scram"

	"yarnscope/pipelines/config"
)

const (
	clientID       = "yarnscope"
	dialTimeout    = 5 * time.Second
	requestTimeout = 20 * time.Second
)

// Client talks to the brokers about one topic. It is safe for concurrent use.
type Client struct {
	settings  config.Kafka
	dialer    *kafkago.Dialer
	transport *kafkago.Transport
	client    *kafkago.Client
	brokers   int // in the cluster
}

// Connect checks that a broker answers and accepts the credentials.
func Connect(ctx context.Context, settings config.Kafka) (*Client, error) {
	security, err := settings.TLS.Client()
	if err != nil {
		return nil, err
	}
	login, err := mechanism(settings.SASL)
	if err != nil {
		return nil, err
	}
	c := &Client{
		settings: settings,
		dialer:   &kafkago.Dialer{ClientID: clientID, Timeout: dialTimeout, TLS: security, SASLMechanism: login},
		transport: &kafkago.Transport{
			ClientID: clientID, DialTimeout: dialTimeout, TLS: security, SASL: login, MetadataTopics: []string{settings.Topic},
		},
	}
	c.client = &kafkago.Client{Addr: kafkago.TCP(settings.Brokers...), Transport: c.transport, Timeout: requestTimeout}
	// The pooled client would report a refused login as a missing topic.
	var failures []error
	for _, address := range settings.Brokers {
		err := c.greet(ctx, address)
		if err == nil {
			return c, nil
		}
		failures = append(failures, fmt.Errorf("cannot use the Kafka broker %s: %w", address, c.diagnose(err)))
	}
	return nil, errors.Join(failures...)
}

// Topic returns the topic's name.
func (c *Client) Topic() string { return c.settings.Topic }

// Close drops the connections.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

func mechanism(settings config.SASL) (sasl.Mechanism, error) {
	if settings.Mechanism == "" {
		return nil, nil
	}
	password, err := settings.Password()
	if err != nil {
		return nil, err
	}
	algorithm := scram.SHA512
	switch strings.ToUpper(settings.Mechanism) {
	case "PLAIN":
		return plain.Mechanism{Username: settings.Username, Password: password}, nil
	case "SCRAM-SHA-256":
		algorithm = scram.SHA256
	}
	login, err := scram.Mechanism(algorithm, settings.Username, password)
	if err != nil { // its text quotes the password
		return nil, errors.New("the SASL user name or password holds characters that SCRAM forbids")
	}
	return login, nil
}

func (c *Client) greet(ctx context.Context, address string) error {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	type greeting struct {
		brokers int
		err     error
	}
	answer := make(chan greeting, 1)
	// kafka-go sets no deadline on a login, so a silent server is left to this goroutine.
	go func() {
		conn, err := c.dialer.DialContext(ctx, "tcp", address)
		if err != nil {
			answer <- greeting{err: err}
			return
		}
		defer conn.Close()
		deadline, _ := ctx.Deadline()
		_ = conn.SetDeadline(deadline) // the request fails too if this does
		brokers, err := conn.Brokers()
		answer <- greeting{len(brokers), err}
	}()
	select {
	case g := <-answer:
		c.brokers = g.brokers
		return g.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// diagnose adds the likely remedy to a failure to connect.
func (c *Client) diagnose(err error) error {
	login := c.settings.SASL
	hungUp := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, io.ErrNoProgress)
	switch {
	case errors.Is(err, kafkago.SASLAuthenticationFailed):
		return fmt.Errorf("authentication failed: wrong user name or password for %q with %s", login.Username, login.Mechanism)
	case errors.Is(err, kafkago.UnsupportedSASLMechanism), errors.Is(err, kafkago.IllegalSASLState):
		return fmt.Errorf("it does not offer SASL %s on this port; check --sasl-mechanism", login.Mechanism)
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return fmt.Errorf("%w; check --tls-ca-file and --tls-server-name", err)
	case strings.Contains(err.Error(), "remote error: tls:"): // the alert's type is not exported
		return fmt.Errorf("%w; check --tls-cert-file and --tls-key-file", err)
	case hungUp, errors.Is(err, context.DeadlineExceeded), errors.As(err, new(tls.RecordHeaderError)):
		return fmt.Errorf("%w; check that this is a Kafka port, and whether it expects TLS (--tls) or a login (--sasl-mechanism)", err)
	case errors.As(err, new(*net.OpError)):
		return fmt.Errorf("%w; check --brokers and that Kafka is running", err)
	}
	return err
}
