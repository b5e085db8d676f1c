package harness

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// timelineRoot is the folder of a daemon's .thist tree. Each host writes its own, as on local disks:
// Hadoop's writer takes no lock, so daemons that share a tree destroy each other's records.
func (y *YARN) timelineRoot(daemon, host string) string {
	if daemon == readerDaemon {
		return y.readerDir()
	}
	return filepath.Join(y.TimelineDir, host)
}

func (y *YARN) readerDir() string { return filepath.Join(y.dir, "reader") }

// gatherForReader joins the hosts' trees into the single one that the file-system reader needs,
// and adds the index by which it finds an application. Hadoop reads that index but never writes it.
func (y *YARN) gatherForReader() error {
	paths, err := fs.Glob(os.DirFS(y.TimelineDir), "*/entities/*/*/*/*/*/*/*/*.thist")
	if err != nil {
		return err
	}
	files := map[string][]byte{}
	index := [][]string{{"APP", "USER", "FLOW", "FLOWRUN"}}
	for _, path := range paths {
		records, err := os.ReadFile(filepath.Join(y.TimelineDir, path))
		if err != nil {
			return err
		}
		_, path, _ = strings.Cut(path, "/") // drops the host
		part := strings.Split(path, "/")    // entities, cluster, user, flow, version, run, application, type, file
		if files[path] == nil && part[7] == "YARN_APPLICATION" {
			index = append(index, []string{part[6], part[2], part[3], part[5]})
		}
		files[path] = append(files[path], records...)
	}
	var indexText bytes.Buffer
	if err := csv.NewWriter(&indexText).WriteAll(index); err != nil {
		return err
	}
	for path, content := range files {
		if err := writeFile(filepath.Join(y.readerDir(), path), content); err != nil {
			return err
		}
	}
	// Last, so that a poller never finds half an application.
	return writeFile(filepath.Join(y.readerDir(), "entities/yarn_cluster/app_flow_mapping.csv"), indexText.Bytes())
}

func writeFile(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o644)
}

// WaitQuiet returns once no timeline file has changed for three seconds: the daemons publish in
// the background, so the files trail the end of a job. It then brings the timeline reader up to
// date, which nothing else does.
func (y *YARN) WaitQuiet(ctx context.Context) error {
	if err := poll(ctx, y.timelineQuiet); err != nil {
		return err
	}
	return y.gatherForReader()
}

func (y *YARN) timelineQuiet(context.Context) error {
	return filepath.WalkDir(y.TimelineDir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err == nil && time.Since(info.ModTime()) < 3*time.Second {
			return errors.New(path + " is still being written")
		}
		return err
	})
}
