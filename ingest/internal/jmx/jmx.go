// Package jmx is not built yet.
package jmx

import "yarnscope/ingest/internal/parse"

// Format is not built yet.
var Format parse.Format

// Detect recognises nothing yet.
func Detect([]byte, string) bool { return false }
