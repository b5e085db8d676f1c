// Package stacks is not built yet.
package stacks

import "yarnscope/ingest/internal/parse"

// Not built yet.
var PerfFormat, FoldedFormat parse.Format

// DetectPerf recognises nothing yet.
func DetectPerf([]byte, string) bool { return false }

// DetectFolded recognises nothing yet.
func DetectFolded([]byte, string) bool { return false }
