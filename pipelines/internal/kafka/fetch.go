package kafka

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"

	"yarnscope/schemas"
	"yarnscope/schemas/wire"
)

// Message is one message of a partition, whoever wrote it.
type Message struct {
	wire.Message
	Offset  int64
	Stamp   schemas.Millis
	Cluster string
	Shards  int
}

// Fetched is the answer to one Fetch.
type Fetched struct {
	Messages []Message
	Next     int64 // to fetch from
	End      int64 // of the partition
}

// RangeError says that an offset is not in the partition.
type RangeError struct{ Asked, First, End int64 }

func (e *RangeError) Error() string {
	return fmt.Sprintf("offset %d is not in the partition, which starts at %d and ends at %d", e.Asked, e.First, e.End)
}

// Fetch returns messages from offset on, waiting a moment if there are none.
func (c *Client) Fetch(ctx context.Context, partition int, offset int64) (Fetched, error) {
	response, err := c.client.Fetch(ctx, &kafkago.FetchRequest{
		Topic: c.Topic(), Partition: partition, Offset: offset, MinBytes: 1, MaxBytes: 512 << 10, MaxWait: time.Second,
	})
	if err == nil {
		err = response.Error
	}
	if errors.Is(err, kafkago.OffsetOutOfRange) {
		return Fetched{}, c.outOfRange(ctx, partition, offset)
	}
	var fetched Fetched
	if err == nil {
		fetched, err = readMessages(response, offset)
	}
	if err != nil {
		return Fetched{}, fmt.Errorf("fetch from %s: %w", c.Name(partition), err)
	}
	return fetched, nil
}

func (c *Client) outOfRange(ctx context.Context, partition int, offset int64) error {
	first, err := c.offset(ctx, partition, kafkago.FirstOffset)
	if err != nil {
		return err
	}
	end, err := c.offset(ctx, partition, kafkago.LastOffset)
	if err != nil {
		return err
	}
	if first <= offset && offset <= end { // the broker that said so was behind
		return fmt.Errorf("fetch from %s: %w", c.Name(partition), kafkago.OffsetNotAvailable)
	}
	return &RangeError{offset, first, end}
}

func readMessages(response *kafkago.FetchResponse, from int64) (Fetched, error) {
	fetched := Fetched{Next: from, End: response.HighWatermark}
	for {
		record, err := response.Records.ReadRecord()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return fetched, err
		}
		message, err := readMessage(record)
		if err != nil {
			return fetched, err
		}
		if message.Offset >= from { // brokers answer in whole batches
			fetched.Messages, fetched.Next = append(fetched.Messages, message), message.Offset+1
		}
	}
	// A foreign producer's transaction markers take offsets but are not messages.
	if stream, isStream := response.Records.(*protocol.RecordStream); isStream {
		for _, batch := range stream.Records {
			if marker, isMarker := batch.(*protocol.ControlBatch); isMarker {
				fetched.Next = max(fetched.Next, marker.BaseOffset+1)
			}
		}
	}
	return fetched, nil
}

func readMessage(record *kafkago.Record) (m Message, err error) {
	m.Offset, m.Stamp = record.Offset, schemas.MillisOf(record.Time)
	for _, header := range record.Headers {
		switch value := string(header.Value); header.Key {
		case schemaHeader:
			m.Schema = value
		case checksumHeader:
			m.Checksum = value
		case clusterHeader:
			m.Cluster = value
		case shardsHeader:
			m.Shards, _ = strconv.Atoi(value)
		}
	}
	// Closing returns their pages to kafka-go's pool.
	if record.Key != nil {
		defer record.Key.Close()
	}
	if record.Value != nil {
		defer record.Value.Close()
		m.Body, err = kafkago.ReadAll(record.Value)
	}
	return m, err
}
