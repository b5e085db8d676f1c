package record

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"yarnscope/ingest/internal/parse"
	"yarnscope/schemas"
)

// maxDocument stands in for parse.MaxRecord. A document's parts explain each
// other in any order, and the history of fifty workers already passes 4 MiB.
const maxDocument = 128 << 20

// documents parses files that are one JSON document, with or without a newline.
type documents struct {
	Writer
	context parse.Context
	read    func(w *Writer, document []byte) schemas.Millis
}

// NewDocumentParser returns a parser that waits until a JSON document is whole
// and then calls read, which returns the document's latest time or 0. A document
// that is damaged, or cut short for good, is one reject and ends its file.
func NewDocumentParser(origin parse.Origin, context parse.Context, read func(w *Writer, document []byte) schemas.Millis) parse.Parser {
	return &documents{Writer: NewWriter(origin), context: context, read: read}
}

func (d *documents) Context() parse.Context { return d.context }

func (d *documents) Counts() parse.Counts { return d.Writer.Counts }

func (d *documents) Parse(data []byte, offset int64, ending parse.Ending, into *schemas.Batch) (consumed int) {
	d.Batch = into
	defer func() { d.Batch = nil }()
	for !d.context.Skipping {
		rest := bytes.TrimLeft(data[consumed:], "\ufeff\x00 \t\r\n")
		if consumed = len(data) - len(rest); len(rest) == 0 {
			break
		}
		length := d.next(rest, offset+int64(consumed), ending)
		if length == 0 {
			return consumed
		}
		consumed += length
	}
	return len(data)
}

// next reads the document that data begins with and returns its length, or 0 to wait for more.
func (d *documents) next(data []byte, offset int64, ending parse.Ending) int {
	if ending == parse.More && len(data) <= maxDocument {
		return 0
	}
	var document json.RawMessage
	var at schemas.Millis
	window := data[:min(len(data), maxDocument)]
	err := json.NewDecoder(withoutControls{bytes.NewReader(window)}).Decode(&document)
	length := len(window)
	switch syntax, damaged := errors.AsType[*json.SyntaxError](err); {
	case err == nil:
		length, at = len(document), d.read(&d.Writer, document)
	case damaged:
		length = max(1, int(syntax.Offset))
		d.Fail(fmt.Sprintf("expected valid JSON, which ends after %d bytes", length-1))
	case len(data) > maxDocument:
		d.Fail("expected a JSON document of at most 128 MiB")
	case ending == parse.End:
		d.Fail("expected a whole JSON document; read the file again once it has been written")
	default:
		return 0
	}
	d.context.Skipping, d.context.LastAt = err != nil, max(d.context.LastAt, at)
	d.Finish(data[:length], offset, at)
	return length
}

// withoutControls blanks control characters. XLearning writes only the low byte
// of each character, which leaves them inside strings.
type withoutControls struct{ io.Reader }

func (r withoutControls) Read(buffer []byte) (int, error) {
	n, err := r.Reader.Read(buffer)
	for i, b := range buffer[:n] {
		buffer[i] = max(b, ' ')
	}
	return n, err
}
