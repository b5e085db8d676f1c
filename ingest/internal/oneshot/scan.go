package oneshot

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"yarnscope/ingest/internal/formats"
	"yarnscope/ingest/internal/parse"
	"yarnscope/ingest/internal/yarnlog"
	"yarnscope/schemas"
)

// File is one input.
type File struct {
	Path   string
	Format parse.Format
	Zone   *time.Location // of a log's stamps

	size            int64
	spool           *os.File // holds what came through a pipe
	compressed      bool
	onlyNodeManager bool
	firstAt         schemas.Millis // of its first record, a local stamp being read as UTC
	err             error
}

// Set is the files that some paths name.
type Set struct {
	Files        []*File
	Unrecognised []string
	Failed       []error
	spools       []*os.File
}

// Scan finds and recognises the files of paths, which are files, folders, globs or StandardInput.
func Scan(ctx context.Context, paths []string, stdin io.Reader) (*Set, error) {
	found := finder{seen: map[string]bool{}}
	var err error
	for i := 0; i < len(paths) && err == nil; i++ {
		err = found.addArgument(ctx, paths[i], stdin)
	}
	if err == nil {
		err = inParallel(ctx, len(found.files), func(i int) { found.files[i].inspect() })
	}
	set := &Set{Failed: found.failed}
	for _, file := range found.files {
		switch {
		case file.Format.New != nil:
			set.Files = append(set.Files, file)
		case file.err != nil:
			set.Failed = append(set.Failed, file.err)
		default:
			set.Unrecognised = append(set.Unrecognised, file.Path)
		}
		if file.spool != nil {
			set.spools = append(set.spools, file.spool)
		}
	}
	if err != nil {
		return nil, errors.Join(err, set.Close())
	}
	return set, nil
}

// Size returns the stored size of the recognised files.
func (s *Set) Size() (bytes int64) {
	for _, file := range s.Files {
		bytes += file.size
	}
	return bytes
}

// Close frees the copies of pipes.
func (s *Set) Close() (err error) {
	for _, spool := range s.spools {
		err = errors.Join(err, spool.Close())
	}
	s.spools = nil
	return err
}

// inParallel does n jobs on all cores.
func inParallel(ctx context.Context, n int, job func(i int)) error {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < n && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
				job(i)
			}
		})
	}
	workers.Wait()
	return ctx.Err()
}

var heads = sync.Pool{New: func() any { return new([formats.HeadSize]byte) }}

func (f *File) inspect() {
	content, err := f.open(context.Background(), 0)
	if err != nil {
		f.err = f.explain(err)
		return
	}
	defer content.close()
	buffer, _ := heads.Get().(*[formats.HeadSize]byte)
	defer heads.Put(buffer)
	n, err := content.fill(buffer[:])
	if err != nil && !errors.Is(err, io.EOF) {
		f.err = f.explain(err) // counts only if what was read is not recognised
	}
	head := buffer[:n]
	if format, ok := formats.Detect(head, f.Path); ok {
		f.Format, f.compressed, f.firstAt = format, content.compressed, firstTime(format, head)
		f.onlyNodeManager = f.isLog() && yarnlog.OnlyNodeManager(head)
	}
}

func (f *File) isLog() bool { return f.Format.Name == yarnlog.Format.Name }

func (f *File) explain(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("%s: cut off before its end (%w); copy it again", f.Path, err)
	}
	var named *os.PathError
	if errors.As(err, &named) {
		return err
	}
	return fmt.Errorf("%s: %w", f.Path, err)
}

// firstTime parses as little of head as gives a time.
func firstTime(format parse.Format, head []byte) schemas.Millis {
	parser := format.New(parse.Origin{Zone: time.UTC}, parse.Context{})
	var discarded schemas.Batch
	for start, end := 0, 0; end < len(head) && parser.Context().LastAt == 0; {
		end = min(len(head), 2*end+1024)
		start += parser.Parse(head[start:end], int64(start), parse.More, &discarded)
	}
	return parser.Context().LastAt
}
