//go:build !linux

package harness

import "syscall"

// childAttributes leaves a child in our process group, where a terminal's interrupt reaches it:
// only Linux can end a child with its parent.
func childAttributes() *syscall.SysProcAttr { return nil }
