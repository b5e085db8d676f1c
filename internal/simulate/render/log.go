package render

import (
	"strings"
	"time"

	"yarnscope/schemas"
)

const (
	info = "INFO"
	warn = "WARN"
)

// layout is how a log4j record is framed.
type layout uint8

const (
	daemonLayout  layout = iota
	auditLayout          // only the logger's last two parts
	wrappedLayout        // the resource estimator's: one line, whole seconds
)

// stamper formats an instant once for all of an event's lines.
type stamper struct {
	zone   *time.Location
	at     schemas.Millis
	second time.Time
	stamp  []byte
}

func (s *stamper) set(at schemas.Millis) {
	if s.stamp == nil || at/1000 != s.at/1000 {
		s.second = time.Unix(int64(at/1000), 0).In(s.zone)
		s.stamp = append(s.second.AppendFormat(s.stamp[:0], time.DateTime), ",000 "...)
	}
	s.at = at
	millis := s.stamp[len(s.stamp)-4:]
	millis[0], millis[1], millis[2] = byte('0'+at%1000/100), byte('0'+at%100/10), byte('0'+at%10)
}

// logFile is one daemon's log.
type logFile struct {
	spool
	clock   *stamper
	layout  layout
	records int64
}

var flatten = strings.NewReplacer("\t", "  ", "\n", " ")

func (f *logFile) record(level, logger string, message ...string) {
	switch f.layout {
	case daemonLayout:
		f.pending = append(f.pending, f.clock.stamp...)
		f.add(level, " ", logger, ": ")
		f.add(message...)
	case auditLayout:
		f.pending = append(f.pending, f.clock.stamp...)
		f.add(level, " ", shortLogger(logger), ": ")
		f.add(message...)
	case wrappedLayout:
		f.records++
		f.add(number(f.records), ":e,")
		f.pending = f.clock.second.AppendFormat(f.pending, "01/02/2006 15:04:05")
		f.add(`,yarn resourcemanager,DefaultTag,Pid="4100" Tid="8200" TS="0x`, fileTime(f.clock.at), `" String1="`)
		f.pending = f.clock.second.AppendFormat(f.pending, "06/01/02 15:04:05 ")
		f.add(level, " ", shortLogger(logger), ": ")
		for _, part := range message {
			f.add(flatten.Replace(part))
		}
		f.add(`"`)
	}
	f.pending = append(f.pending, '\n')
}

func shortLogger(logger string) string {
	return logger[strings.LastIndexByte(logger[:strings.LastIndexByte(logger, '.')], '.')+1:]
}

// fileTime prints a Windows FILETIME: 100 ns ticks since 1601, in 16 hex digits.
func fileTime(at schemas.Millis) string {
	const millisFrom1601To1970 = 11_644_473_600_000
	ticks := (int64(at) + millisFrom1601To1970) * 10_000
	var digits [16]byte
	for i := range digits {
		digits[i] = "0123456789ABCDEF"[ticks>>(60-4*i)&15]
	}
	return string(digits[:])
}

func (s Style) banner(daemon, host, ip string) string {
	release, stars := releases[s.Version], strings.Repeat("*", 60)
	return "STARTUP_MSG: \n/" + stars +
		"\nSTARTUP_MSG: Starting " + daemon +
		"\nSTARTUP_MSG:   host = " + host + "/" + ip +
		"\nSTARTUP_MSG:   args = []" +
		"\nSTARTUP_MSG:   version = " + release +
		"\nSTARTUP_MSG:   classpath = /etc/hadoop/conf:/opt/hadoop/share/hadoop/yarn/hadoop-yarn-common-" + release + ".jar" +
		"\nSTARTUP_MSG:   build = simulated" +
		"\nSTARTUP_MSG:   java = 1.8.0_402\n" + stars + "/"
}
