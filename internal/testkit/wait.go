package testkit

import (
	"testing"
	"time"
)

// Eventually waits for a condition. The limit only ends a test that would hang:
// it is far beyond what a busy machine needs.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	const limit = 2 * time.Minute
	for began := time.Now(); !holds(); time.Sleep(min(10*time.Millisecond+time.Since(began)/10, 250*time.Millisecond)) {
		if time.Since(began) > limit {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
