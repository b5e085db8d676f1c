// Package trace is not built yet.
package trace

import "yarnscope/ingest/internal/parse"

// Format is not built yet.
var Format parse.Format

// Detect recognises nothing yet.
func Detect([]byte, string) bool { return false }
