// Command kafka runs a real Apache Kafka broker on loopback until it is interrupted, then removes its data.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"

	"yarnscope/integration/internal/harness"
)

func main() {
	var options harness.KafkaOptions
	flag.IntVar(&options.Port, "port", 9092, "port of the plain-text listener")
	flag.BoolVar(&options.Secure, "secure", false, "add TLS, mutual TLS and SASL listeners")
	flag.Parse()
	if err := run(options); err != nil {
		log.Fatal(err)
	}
}

func run(options harness.KafkaOptions) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	fmt.Println("Starting Kafka. The first start downloads it.")
	broker, err := harness.NewKafka(ctx, options)
	if err != nil {
		return err
	}
	fmt.Printf("plain text     %s\nlog            %s\n", broker.Address, broker.LogFile())
	if s := broker.Secure; s != nil {
		fmt.Printf("TLS            %s  authority %s\n", s.TLS, s.CAFile)
		fmt.Printf("mutual TLS     %s  certificate %s, key %s\n", s.MutualTLS, s.ClientCertFile, s.ClientKeyFile)
		fmt.Printf("SASL           %s  user %s, password %s\n", s.SASL, s.User, s.Password)
		fmt.Printf("SASL over TLS  %s\n", s.SASLOverTLS)
	}
	fmt.Println("Ready. Ctrl-C stops the broker and removes its data.")
	<-ctx.Done()
	return broker.Close()
}
