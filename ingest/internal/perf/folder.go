package perf

import (
	"bufio"
	"io"
	"maps"
	"slices"
	"strconv"

	"yarnscope/schemas"
)

// Root says how much of a thread's identity a stack's first frame shows.
type Root int

// A stack's first frame is NAME, NAME-PID or NAME-PID/TID.
const (
	RootThread Root = iota
	RootPID
	RootTID
)

// Folder sums weights by thread and stack. The zero value is ready to use.
type Folder struct {
	Root Root

	weights map[string]*int64 // pointers, because assigning to a key would copy it
	key     []byte
}

// Add adds weight to frames, beneath a root that names the task.
func (f *Folder) Add(task *Task, frames []byte, weight int64) {
	f.key = f.appendRoot(f.key[:0], task)
	if len(frames) > 0 {
		f.key = append(append(f.key, ';'), frames...)
	}
	if sum := f.weights[string(f.key)]; sum != nil {
		*sum = addWeights(*sum, weight)
	} else {
		f.insert(string(f.key), weight)
	}
}

// Merge adds the stacks of other.
func (f *Folder) Merge(other *Folder) {
	for stack, weight := range other.weights {
		if sum := f.weights[stack]; sum != nil {
			*sum = addWeights(*sum, *weight)
		} else {
			f.insert(stack, *weight)
		}
	}
}

func (f *Folder) insert(stack string, weight int64) {
	if f.weights == nil {
		f.weights = map[string]*int64{}
	}
	f.weights[stack] = &weight
}

func (f *Folder) appendRoot(key []byte, task *Task) []byte {
	for _, c := range task.Thread {
		switch c {
		case ' ':
			c = '_'
		case ';':
			c = ':'
		}
		key = append(key, c)
	}
	if f.Root == RootThread {
		return key
	}
	if task.PID == schemas.Absent {
		key = append(key, "-?"...)
	} else {
		key = strconv.AppendInt(append(key, '-'), task.PID, 10)
	}
	if f.Root == RootTID {
		key = strconv.AppendInt(append(key, '/'), task.TID, 10)
	}
	return key
}

// Write writes folded text, sorted bytewise by stack.
func (f *Folder) Write(w io.Writer) error {
	out := bufio.NewWriterSize(w, 64<<10)
	var line []byte
	for _, stack := range slices.Sorted(maps.Keys(f.weights)) {
		line = append(append(line[:0], stack...), ' ')
		line = append(strconv.AppendInt(line, *f.weights[stack], 10), '\n')
		if _, err := out.Write(line); err != nil {
			return err
		}
	}
	return out.Flush()
}
