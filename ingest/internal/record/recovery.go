package record

import (
	"bytes"

	"yarnscope/schemas"
)

// A restarted RM reports each application that had ended again, in its log, its
// timeline and its REST API. It then gives totals that it stored before the last
// release, which are up to a sixth off, and puts this note before the diagnostics.
const recoveryNote = "Attempt recovered after RM restart"

// Diagnostics returns an application's diagnostics as they were before any recovery.
func Diagnostics(text []byte) []byte {
	for found := true; found; {
		text, found = bytes.CutPrefix(text, []byte(recoveryNote))
	}
	return text
}

// TotalsTrust ranks totals from a source that does not say when it was written.
// Besides the note, a repeat shows by claiming that everything was preempted.
func TotalsTrust(diagnostics []byte, memorySeconds, preemptedMemorySeconds int64) schemas.Trust {
	if bytes.HasPrefix(diagnostics, []byte(recoveryNote)) || memorySeconds > 0 && memorySeconds == preemptedMemorySeconds {
		return schemas.Inferred
	}
	return schemas.Stated
}
