package query

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"yarnscope/internal/tabular"
	"yarnscope/sinks/lake"
)

// Limits bound a confined query.
type Limits struct {
	Time        time.Duration
	MemoryBytes int64
	Rows        int
}

// Answer is the first rows of a confined query.
type Answer struct {
	tabular.Rows
	Truncated bool // there were more
}

// RefusedError says what is wrong with a confined query, or which limit it met.
type RefusedError struct{ Reason string }

func (e *RefusedError) Error() string { return e.Reason }

type confinedRequest struct {
	Dir, Statement string
	Limits         Limits
}

type confinedReply struct {
	Answer
	Refusal, Failure string
}

// Confined runs one SELECT from a stranger over the lake in dir. It can read the
// lake's tables and nothing else, and can write nothing.
//
// It runs in a copy of this program that has no environment, because DuckDB can
// neither interrupt one costly function call nor count its memory. So the limits
// hold for any SQL, and a crash costs the caller nothing.
func Confined(ctx context.Context, dir, statement string, limits Limits) (Answer, error) {
	if _, err := lake.ReadSettings(dir); err != nil {
		return Answer{}, err
	}
	request, err := json.Marshal(confinedRequest{dir, statement, limits})
	if err != nil {
		return Answer{}, err
	}
	tooSlow := &RefusedError{fmt.Sprintf("the query was stopped after %s; narrow it by date, or run it with yarnscope query", limits.Time)}
	ctx, cancel := context.WithTimeoutCause(ctx, limits.Time, tooSlow)
	defer cancel()
	output, err := runConfined(ctx, request, limits.MemoryBytes)
	if err != nil {
		return Answer{}, err
	}
	var reply confinedReply
	switch err := json.Unmarshal(output, &reply); {
	case err != nil:
		return Answer{}, fmt.Errorf("read the query's answer: %w", err)
	case reply.Refusal != "":
		return Answer{}, &RefusedError{reply.Refusal}
	case reply.Failure != "":
		return Answer{}, errors.New(reply.Failure)
	}
	return reply.Answer, nil
}

func runConfined(ctx context.Context, request []byte, memoryBytes int64) ([]byte, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp("", "yarnscope-confined-") // a killed process removes nothing
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	ctx, stop := context.WithCancelCause(ctx)
	var watcher sync.WaitGroup
	defer watcher.Wait()
	defer stop(nil)

	var output bytes.Buffer
	child := exec.CommandContext(ctx, program)
	child.Args, child.Env = []string{confinedName}, []string{"TMPDIR=" + scratch, "HOME=" + filepath.Join(scratch, "none")}
	child.Stdin, child.Stdout = bytes.NewReader(request), &output
	if err := child.Start(); err != nil {
		return nil, fmt.Errorf("start the query's process: %w", err)
	}
	watcher.Go(func() {
		if outgrows(ctx, child.Process.Pid, memoryBytes+programBytes) {
			stop(tooLarge(memoryBytes))
		}
	})
	if err := child.Wait(); ctx.Err() != nil {
		return nil, context.Cause(ctx)
	} else if err != nil {
		return nil, fmt.Errorf("the query's process failed: %w", err)
	}
	return output.Bytes(), nil
}

// programBytes is allowed for the program itself and its answer, beside the engine's limit.
const programBytes = 256 << 20

func tooLarge(memoryBytes int64) *RefusedError {
	return &RefusedError{"the query needs more than " + humanize.IBytes(uint64(memoryBytes)) + " of memory; narrow it, or run it with yarnscope query"}
}

// outgrows watches a process until ctx ends. It needs Linux's /proc.
func outgrows(ctx context.Context, pid int, limit int64) bool {
	ticks := time.NewTicker(10 * time.Millisecond)
	defer ticks.Stop()
	for {
		select {
		case <-ctx.Done():
			return false
		case <-ticks.C:
		}
		var size, resident, shared int64
		content, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid)) // empty once the process has gone
		if _, err := fmt.Sscan(string(content), &size, &resident, &shared); err == nil && (resident-shared)*int64(os.Getpagesize()) > limit {
			return true
		}
	}
}
