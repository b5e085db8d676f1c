package yarnlog

import "bytes"

// Layouts of a stamp up to its minute, as package time writes them.
const (
	isoMinute      = "2006-01-02 15:04"
	isoMinuteWithT = "2006-01-02T15:04"
	consoleMinute  = "06/01/02 15:04"
	envelopeMinute = "1/2/2006 15:04"
)

// header is the parts of a record's first line.
type header struct {
	layout  string
	minute  []byte
	second  []byte // ":05" or ":05,000"
	logger  []byte
	message []byte
}

// class returns the last part of the logger's name, which every layout keeps.
func (h *header) class() []byte { return h.logger[bytes.LastIndexByte(h.logger, '.')+1:] }

// read reports whether line begins a record. The stamp need only have the right
// shape, so that an impossible date is noticed.
func (h *header) read(line []byte) bool { return h.readLog4j(line) || h.readEnvelope(line) }

func (h *header) readLog4j(line []byte) bool {
	if len(line) < len(isoMinute+":05,000") || !isDigit(line[0]) {
		return false
	}
	switch {
	case line[4] == '-' && line[10] == ' ' && line[13] == ':':
		h.layout = isoMinute
	case line[4] == '-' && line[10] == 'T' && line[13] == ':':
		h.layout = isoMinuteWithT
	case line[2] == '/' && line[8] == ' ' && line[11] == ':':
		h.layout = consoleMinute
	default:
		return false
	}
	end := len(h.layout) + len(":05")
	if line[end] == ',' || line[end] == '.' {
		end += len(",000")
	}
	h.minute, h.second = line[:len(h.layout)], line[len(h.layout):end]
	rest, ok := afterLevel(trimLeft(line[end:]))
	return ok && h.readLogger(afterThread(rest))
}

func afterLevel(text []byte) (rest []byte, ok bool) {
	end := 0
	for end < len(text) && isUpper(text[end]) {
		end++
	}
	switch string(text[:end]) {
	case "INFO", "WARN", "DEBUG", "ERROR", "FATAL", "TRACE":
		return trimLeft(text[end:]), true
	}
	return nil, false
}

// afterThread skips "[thread name]", which may hold further brackets.
func afterThread(text []byte) []byte {
	if !hasPrefix(text, "[") {
		return text
	}
	depth := 0
	for i, b := range text {
		switch b {
		case '[':
			depth++
		case ']':
			if depth--; depth == 0 {
				return trimLeft(text[i+1:])
			}
		}
	}
	return text
}

// readLogger reads "logger: message", "logger (thread): message" or "logger (location) - message".
func (h *header) readLogger(text []byte) bool {
	end := bytes.IndexByte(text, ' ')
	if end <= 0 {
		return false
	}
	if text[end-1] == ':' {
		h.logger, h.message = text[:end-1], text[end+1:]
		return true
	}
	h.logger = text[:end]
	rest := cursor(trimLeft(text[end:]))
	if rest.skip("- ") {
		h.message = rest
		return true
	}
	for found := rest.skip("(") && rest.seek(")"); found; found = rest.seek(")") {
		if rest.skip(": ") || rest.skip(" - ") {
			h.message = rest
			return true
		}
	}
	return false
}

// readEnvelope reads the resource estimator's wrapper, whose own time counts:
//
//	7:e,06/21/2017 16:10:13,source,tag,Pid="1" Tid="2" TS="3" String1="a log4j line"
func (h *header) readEnvelope(line []byte) bool {
	const longestFirstField = 32
	comma := bytes.IndexByte(line[:min(len(line), longestFirstField)], ',')
	if comma < 0 {
		return false
	}
	rest := cursor(line[comma+1:])
	stamp := rest.until(",")
	if !rest.seek(`String1="`) || !h.readLog4j(bytes.TrimSuffix(trimRight(rest), []byte(`"`))) {
		return false
	}
	split := max(0, len(stamp)-len(":05"))
	h.layout, h.minute, h.second = envelopeMinute, stamp[:split], stamp[split:]
	return true
}
