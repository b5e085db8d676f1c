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

// indexFlows writes the index without which the file-system reader cannot find an application
// by its id alone. Hadoop reads this file but never writes it.
func (y *YARN) indexFlows() error {
	if y.Timeline == "" {
		return nil
	}
	cluster := filepath.Join(y.TimelineDir, "entities", "yarn_cluster")
	applications, err := fs.Glob(os.DirFS(cluster), "*/*/*/*/application_*")
	if err != nil {
		return err
	}
	rows := [][]string{{"APP", "USER", "FLOW", "FLOWRUN"}}
	for _, path := range applications {
		part := strings.Split(path, "/") // user, flow, version, run, application
		rows = append(rows, []string{part[4], part[0], part[1], part[3]})
	}
	var text bytes.Buffer
	if err := csv.NewWriter(&text).WriteAll(rows); err != nil {
		return err
	}
	y.flowIndex.Lock()
	defer y.flowIndex.Unlock()
	draft := filepath.Join(y.dir, "tmp", "flows.csv")
	if err := os.WriteFile(draft, text.Bytes(), 0o644); err != nil {
		return err
	}
	return os.Rename(draft, filepath.Join(cluster, "app_flow_mapping.csv"))
}

// WaitQuiet returns once no timeline file has changed for three seconds. The daemons publish in
// the background, so the files trail the end of a job.
func (y *YARN) WaitQuiet(ctx context.Context) error {
	return poll(ctx, func(context.Context) error {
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
	})
}
