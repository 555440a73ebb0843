package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io/fs"
	"os"
	"path"
	"time"
)

type file struct {
	name       string
	content    []byte
	executable bool
}

// readFiles reads the named files and directories of dir.
func readFiles(dir string, names ...string) ([]file, error) {
	var files []file
	tree := os.DirFS(dir)
	for _, name := range names {
		err := fs.WalkDir(tree, name, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			content, err := fs.ReadFile(tree, name)
			files = append(files, file{name, content, path.Dir(name) == "bin" || path.Ext(name) == ".sh"})
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

// archive makes a .tar.gz of files under one directory. It records no owner and
// a fixed time, so the same sources give the same bytes.
func archive(top string, files []file) ([]byte, error) {
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	tarred := tar.NewWriter(zipped)
	for _, f := range files {
		header := &tar.Header{
			Name:    path.Join(top, f.name),
			Size:    int64(len(f.content)),
			Mode:    0o644,
			ModTime: time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC),
		}
		if f.executable {
			header.Mode = 0o755
		}
		if err := tarred.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := tarred.Write(f.content); err != nil {
			return nil, err
		}
	}
	err := errors.Join(tarred.Close(), zipped.Close())
	return out.Bytes(), err
}
