package harness

import (
	"os/exec"
	"path/filepath"
)

// A Daemon is one of yarnscope's own processes. Like the servers, it dies with its parent.
type Daemon struct{ process *jvm }

// StartDaemon runs a program, and appends what it prints to a file.
func StartDaemon(logFile, program string, args ...string) (*Daemon, error) {
	process, err := startJVM(filepath.Base(program), logFile, exec.Command(program, args...))
	if err != nil {
		return nil, err
	}
	return &Daemon{process}, nil
}

// Stop sends SIGTERM and waits. Any exit status but 0 is an error.
func (d *Daemon) Stop() error {
	if err := d.process.stop(); err != nil || d.process.err == nil {
		return err
	}
	return d.process.failure(d.process.err)
}

// FileFlags returns the flags with which an agent follows all that the cluster writes.
func (y *YARN) FileFlags() []string { return []string{"--follow", y.LogDir, "--follow", y.TimelineDir} }

// PollFlags returns the flags with which an agent polls all that the cluster serves.
func (y *YARN) PollFlags() []string {
	flags := []string{"--rm", y.RM, "--jmx", y.RM}
	for _, node := range y.Nodes {
		flags = append(flags, "--jmx", node.URL)
	}
	if y.Timeline != "" {
		flags = append(flags, "--timeline", y.Timeline)
	}
	return flags
}
