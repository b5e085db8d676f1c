package tabular

import (
	"bufio"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

// tableWriter aligns columns, numbers to the right, so it holds all rows until Close.
type tableWriter struct {
	Rows
	out io.Writer
}

// widestPadding keeps one long diagnostic from widening every row. Nothing is cut.
const widestPadding = 80

func (w *tableWriter) Close() error {
	widths, numeric := make([]int, len(w.Names)), make([]bool, len(w.Names))
	lines := [][]string{make([]string, len(w.Names)), make([]string, len(w.Names))}
	for i, name := range w.Names {
		lines[0][i] = Printable(name)
	}
	for _, cells := range w.Cells {
		line := make([]string, len(cells))
		for i, cell := range cells {
			line[i], numeric[i] = display(cell), numeric[i] || cell.Kind == NumberKind
		}
		lines = append(lines, line)
	}
	for _, line := range lines {
		for i, text := range line {
			widths[i] = max(widths[i], min(uniseg.StringWidth(text), widestPadding))
		}
	}
	for i, width := range widths {
		lines[1][i] = strings.Repeat("-", width)
	}
	out := bufio.NewWriter(w.out)
	for _, line := range lines {
		for i, text := range line {
			padding := strings.Repeat(" ", max(widths[i]-uniseg.StringWidth(text), 0))
			if line[i] = text + padding; numeric[i] {
				line[i] = padding + text
			}
		}
		_, _ = out.WriteString(strings.TrimRight(strings.Join(line, "  "), " ") + "\n") // Flush reports a failure
	}
	return out.Flush()
}

func display(cell Cell) string {
	switch cell.Kind {
	case NullKind:
		return "NULL"
	case TimeKind:
		return strings.Replace(cell.Text, "T", " ", 1)
	default:
		return Printable(cell.Text)
	}
}

// Printable spells out whatever in text could move a terminal's cursor, change
// its state, or reorder the line.
func Printable(text string) string {
	return escape(text, func(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) })
}

func escape(text string, unsafe func(rune) bool) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, unsafe) {
		return text
	}
	var escaped strings.Builder
	for _, r := range text {
		if unsafe(r) {
			escaped.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}
