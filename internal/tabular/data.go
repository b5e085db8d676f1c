package tabular

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"io"
	"strconv"
	"strings"
	"unicode"
)

// Both writers buffer, and report a failed write when they are closed.

type csvWriter struct {
	out *csv.Writer
	raw io.Writer
}

func newCSVWriter(out io.Writer) Writer { return csvWriter{csv.NewWriter(out), out} }

func (w csvWriter) Header(names []string) { _ = w.out.Write(names) }

func (w csvWriter) Row(cells []Cell) error {
	fields := make([]string, len(cells))
	for i, cell := range cells {
		if fields[i] = cell.Text; cell.Kind == TextKind {
			fields[i] = inert(cell.Text)
		}
	}
	if len(fields) == 1 && fields[0] == "" { // a blank line would be no row at all
		w.out.Flush()
		_, err := io.WriteString(w.raw, "\"\"\n")
		return err
	}
	return w.out.Write(fields)
}

func (w csvWriter) Close() error {
	w.out.Flush()
	return w.out.Error()
}

// inert puts an apostrophe before what a spreadsheet would evaluate, and spells
// out the control characters that CSV has no use for.
func inert(text string) string {
	first := strings.TrimLeft(text, " \t\r\n")
	if first != "" && strings.ContainsRune("=+-@", rune(first[0])) {
		if _, err := strconv.ParseFloat(text, 64); err != nil {
			text = "'" + text
		}
	}
	return escape(text, func(r rune) bool { return unicode.IsControl(r) && !strings.ContainsRune("\t\r\n", r) })
}

// jsonWriter writes an array of objects, one to a line.
type jsonWriter struct {
	out  *bufio.Writer
	keys []string
	rows int
}

func newJSONWriter(out io.Writer) Writer { return &jsonWriter{out: bufio.NewWriter(out)} }

func (w *jsonWriter) Header(names []string) {
	uses := map[string]int{}
	for _, name := range names {
		key := name
		if uses[name] > 0 { // a join can repeat a name
			key += "_" + strconv.Itoa(uses[name])
		}
		uses[name]++
		w.keys = append(w.keys, quote(key))
	}
}

func (w *jsonWriter) Row(cells []Cell) error {
	members := make([]string, len(cells))
	for i, cell := range cells {
		value := cell.Text
		switch cell.Kind {
		case NullKind:
			value = "null"
		case TextKind, TimeKind:
			value = quote(value)
		case NumberKind, JSONKind:
		}
		members[i] = w.keys[i] + ":" + value
	}
	opening := ",\n{"
	if w.rows++; w.rows == 1 {
		opening = "[\n{"
	}
	_, err := w.out.WriteString(opening + strings.Join(members, ",") + "}")
	return err
}

func (w *jsonWriter) Close() error {
	closing := "\n]\n"
	if w.rows == 0 {
		closing = "[]\n"
	}
	_, _ = w.out.WriteString(closing)
	return w.out.Flush()
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // a string cannot fail
	return string(quoted)
}
