package wire

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"yarnscope/schemas"
)

// fullBody is the size at which a message takes no more events. One more event
// of the largest valid size still leaves it under 1 MiB.
const fullBody = 192 << 10

// anyKind is a kind, whatever its type of event.
type anyKind interface {
	name() string
	encode(*schemas.Batch) (bodies [][]byte, err error)
	decode(body []byte, into *schemas.Batch) error
}

type kind[E any] struct {
	label   string
	events  func(*schemas.Batch) *[]E
	columns []column[E]
	schema  *arrow.Schema
	opening []byte // the metadata of the stream's first message, which is the schema
}

func newKind[E any](name string, events func(*schemas.Batch) *[]E, columns ...column[E]) anyKind {
	fields := make([]arrow.Field, len(columns))
	for i, c := range columns {
		fields[i] = c.field
	}
	k := &kind[E]{label: name, events: events, columns: columns, schema: arrow.NewSchema(fields, nil)}
	stream, err := k.encodeStream(nil)
	if err != nil {
		panic(err) // the columns are constants
	}
	k.opening, _ = cutMetadata(stream)
	return k
}

func (k *kind[E]) name() string { return k.label }

func (k *kind[E]) encode(batch *schemas.Batch) (bodies [][]byte, err error) {
	for events := *k.events(batch); len(events) > 0; {
		count := 0
		for size := 0; count < len(events) && size < fullBody; count++ {
			size += 6 * len(k.columns) // about the mean width
			for i := range k.columns {
				if text := k.columns[i].text; text != nil {
					size += len(*text(&events[count]))
				}
			}
		}
		body, err := k.encodeStream(events[:count])
		if err != nil {
			return nil, err
		}
		bodies, events = append(bodies, body), events[count:]
	}
	return bodies, nil
}

func (k *kind[E]) encodeStream(events []E) ([]byte, error) {
	arrays := make([]arrow.Array, len(k.columns))
	for i, c := range k.columns {
		arrays[i] = c.build(events)
	}
	stream := bytes.NewBuffer(make([]byte, 0, 2048+8*len(k.columns)*len(events)))
	writer := ipc.NewWriter(stream, ipc.WithSchema(k.schema))
	err := errors.Join(writer.Write(array.NewRecord(k.schema, arrays, int64(len(events)))), writer.Close())
	return stream.Bytes(), err
}

func (k *kind[E]) decode(body []byte, into *schemas.Batch) (err error) {
	events := k.events(into)
	before := len(*events)
	defer func() {
		if cause := recover(); cause != nil { // Arrow checks bounds by panicking
			err = fmt.Errorf("%v", cause)
		}
		if err != nil {
			*events, err = (*events)[:before], fmt.Errorf("it is not an Arrow stream of %s: %w", k.label, err)
		}
	}()
	_, records := cutMetadata(body)
	reader, err := ipc.NewReaderFromMessageReader(&messageReader{k.opening, records},
		ipc.WithAllocator(&boundedAllocator{left: 2*len(body) + 4096}))
	if err != nil {
		return err
	}
	for rows := 0; reader.Next(); {
		record := reader.Record()
		count := int(record.NumRows())
		if rows += count; count < 0 || rows > len(body)/8 {
			return errors.New("it claims more rows than it has bytes")
		}
		*events = slices.Grow(*events, count)[:len(*events)+count]
		for i, c := range k.columns {
			c.read(record.Column(i), (*events)[len(*events)-count:])
		}
	}
	if len(*events) == before && reader.Err() == nil {
		return errors.New("it has no rows")
	}
	return reader.Err()
}

// messageReader frames a stream that is in memory. Arrow's own reader allocates
// whatever lengths a message claims, above all in its schema, so this one gives
// it the schema that the header names in place of the stream's.
type messageReader struct{ opening, rest []byte }

func (r *messageReader) Message() (*ipc.Message, error) {
	noBody := memory.NewBufferBytes(nil)
	if opening := r.opening; opening != nil {
		r.opening = nil
		return ipc.NewMessage(memory.NewBufferBytes(opening), noBody), nil
	}
	metadata, rest := cutMetadata(r.rest)
	if len(metadata) == 0 {
		return nil, io.EOF
	}
	head := ipc.NewMessage(memory.NewBufferBytes(metadata), noBody)
	if head.Type() != ipc.MessageRecordBatch || head.BodyLen() > int64(len(rest)) {
		return nil, errors.New("a record batch is cut short or missing")
	}
	r.rest = rest[head.BodyLen():]
	return ipc.NewMessage(memory.NewBufferBytes(metadata), memory.NewBufferBytes(rest[:head.BodyLen()])), nil
}

func (*messageReader) Retain()  {}
func (*messageReader) Release() {}

// cutMetadata splits a stream after a message's marker, length and metadata.
// It panics if they are not there.
func cutMetadata(stream []byte) (metadata, rest []byte) {
	stream = slices.Clip(stream)
	end := 8 + int(binary.LittleEndian.Uint32(stream[4:8]))
	return stream[8:end], stream[end:]
}

// boundedAllocator panics when asked for more than a message could hold.
type boundedAllocator struct{ left int }

func (a *boundedAllocator) Allocate(size int) []byte {
	if a.left -= size; size < 0 || a.left < 0 {
		panic("its buffers are larger than it is")
	}
	return make([]byte, size)
}

func (a *boundedAllocator) Reallocate(size int, old []byte) []byte {
	return append(a.Allocate(size)[:0], old...)[:size]
}

func (*boundedAllocator) Free([]byte) {}
