package perf

import "bytes"

// The rules here give the names that stackcollapse-perf.pl gives, oddities
// included, so that its output and ours can be summed and compared.

// appendChain appends the name of each call in a symbol such as outer->inlined.
func (n *namer) appendChain(name []byte, f *frame) []byte {
	switch {
	case hasPrefix(f.symbol, "("):
		return name
	case len(f.symbol) == 0:
		return append(append(name, ' '), n.mark(f)...)
	}
	for mark, calls := n.mark(f), f.symbol; len(calls) > 0; mark = "_[i]" {
		if len(calls) < len(f.symbol) {
			name = append(name, ';')
		}
		var call []byte
		call, calls = firstCall(calls)
		start := len(name)
		if string(call) == unknown {
			name = n.appendUnknown(name, f)
		} else {
			name = n.appendFunction(name, call)
		}
		if !hasSuffix(name[start:], mark) {
			name = append(name, mark...)
		}
	}
	return name
}

func firstCall(calls []byte) (call, rest []byte) {
	call, rest, _ = bytes.Cut(calls, []byte("->"))
	if hasSuffix(call, "::operator") {
		return calls, nil // a C++ arrow operator, not an inlined call
	}
	return call, rest
}

func (n *namer) mark(f *frame) string {
	if n.options.MarkKernel && f.inKernel() {
		return "_[k]"
	}
	if n.options.MarkJIT {
		if _, isJIT := f.jitPID(); isJIT {
			return "_[j]"
		}
	}
	return ""
}

func (n *namer) appendUnknown(name []byte, f *frame) []byte {
	name = append(name, '[')
	if string(f.module) == unknown {
		name = append(name, "unknown"...)
	} else {
		name = appendUnquoted(name, f.module[bytes.LastIndexByte(f.module, '/')+1:])
	}
	if n.options.Addresses {
		name = append(append(append(name, " <"...), f.addressText...), '>')
	}
	return append(name, ']')
}

func (n *namer) appendFunction(name, symbol []byte) []byte {
	symbol = withoutArguments(symbol)
	if n.java && hasPrefix(symbol, "L") && bytes.IndexByte(symbol, '/') >= 0 {
		symbol = symbol[1:]
	}
	return appendUnquoted(name, symbol)
}

func withoutArguments(symbol []byte) []byte {
	if _, receiver, ok := bytes.Cut(symbol, []byte(".(")); ok && bytes.Contains(receiver, []byte(").")) {
		return symbol // a Go method, such as net.(*conn).Read
	}
	for i, c := range symbol {
		if c == '(' && !hasPrefix(symbol[i:], "(anonymous namespace)") {
			return symbol[:i]
		}
	}
	return symbol
}

// appendUnquoted drops quotes and turns semicolons, which separate frames, to colons.
func appendUnquoted(name, text []byte) []byte {
	for _, c := range text {
		switch c {
		case '"', '\'':
		case ';':
			name = append(name, ':')
		default:
			name = append(name, c)
		}
	}
	return name
}
