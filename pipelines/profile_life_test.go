package pipelines

import "time"

// A silent host is waited for this long, and a test's agents share its clock.
func init() { requestLife = 3 * time.Second }
