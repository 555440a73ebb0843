package runcmd

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"mime"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/utf8cut"
	"github.com/runtimehost/runtime-host/protocol"
)

// sniffBytes is as much of a file as http.DetectContentType looks at.
const sniffBytes = 512

// attachment is a file of --attach. One outside the session's directory is a blob, whose bytes are yet to be stored.
type attachment struct {
	protocol.Attachment
	data []byte
}

// readAttachments records nothing, so that one bad file leaves no trace of the others. It reads once, since a file may be a pipe.
func (s *submission) readAttachments(cwd string) error {
	for _, file := range s.attach[len(s.attachments):] {
		read, err := readAttachment(s.App, cwd, file)
		if err == nil {
			err = app.RequireUTF8(read.Name, read.Ref.RelativePath)
		}
		if err != nil {
			return fmt.Errorf("--attach: %w", err)
		}
		s.attachments = append(s.attachments, read)
	}
	return nil
}

func readAttachment(a *app.App, cwd, file string) (attachment, error) {
	read := attachment{Attachment: protocol.Attachment{Kind: "file", Name: filepath.Base(file), MimeType: mimeType(file, nil),
		Ref: protocol.AttachmentRef{Kind: protocol.RefWorkspaceFile, RelativePath: file}}}
	if a.SSH != "" && filepath.IsLocal(file) {
		return read, nil
	}
	info, err := os.Stat(file)
	if err != nil {
		return read, fmt.Errorf("%w; name a file that exists", err)
	}
	if a.SSH == "" {
		parent, err := a.Directory(filepath.Dir(file))
		if err != nil {
			return read, err
		}
		resolved, _ := filepath.EvalSymlinks(cwd)
		if relative, err := filepath.Rel(resolved, filepath.Join(parent, read.Name)); err == nil && filepath.IsLocal(relative) {
			if read.Bytes, read.Ref.RelativePath = info.Size(), relative; info.Mode().IsRegular() {
				head, _ := readUpTo(file, sniffBytes) // the name alone serves if only the agent can read it
				read.MimeType = mimeType(file, head)
			}
			return read, nil
		}
	}
	if info.IsDir() {
		return read, fmt.Errorf("%s is a directory outside the session's, %s; attach its files one by one", file, cwd)
	}
	if read.data, err = readUpTo(file, protocol.MaxBlobBytes+1); err != nil {
		return read, err
	}
	if len(read.data) > protocol.MaxBlobBytes {
		return read, fmt.Errorf("%s is past the limit of %d MiB for a file outside the session's directory, %s; copy it there to attach it", file, protocol.MaxBlobBytes>>20, cwd)
	}
	read.Bytes, read.MimeType = int64(len(read.data)), mimeType(file, read.data[:min(len(read.data), sniffBytes)])
	read.Ref = protocol.AttachmentRef{Kind: protocol.RefBlob}
	return read, nil
}

func readUpTo(file string, limit int64) ([]byte, error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, limit))
}

// mimeType believes a file's first bytes over its name: a model refuses a JPEG that is called a PNG, and main.ts is no video.
func mimeType(file string, head []byte) string {
	const unknown = "application/octet-stream"
	named, _, _ := strings.Cut(mime.TypeByExtension(filepath.Ext(file)), ";")
	if len(head) == 0 {
		return cmp.Or(named, unknown)
	}
	sniffed, _, _ := strings.Cut(http.DetectContentType(head), ";")
	namedAsText := strings.HasPrefix(named, "text/") || strings.HasSuffix(named, "json") || strings.HasSuffix(named, "xml") || strings.HasSuffix(named, "yaml")
	isText := sniffed != "application/pdf" && utf8.ValidString(utf8cut.TrimPartialEnd(string(head))) && !bytes.Contains(head, []byte{0})
	switch {
	case isText && namedAsText:
		return named
	case isText:
		return "text/plain"
	case !namedAsText && (sniffed == unknown || sniffed == "application/zip"): // many formats are a zip inside
		return cmp.Or(named, sniffed)
	}
	return sniffed
}

// storeAttachments puts the blobs, and adds all the attachments to a message.
func (s *submission) storeAttachments(ctx context.Context, c *client.Client, message *protocol.SubmitInput) error {
	for _, file := range s.attachments {
		if file.Ref.Kind == protocol.RefBlob {
			blob, err := client.Do(ctx, c, protocol.OpBlobPut, protocol.BlobPutInput{SessionID: message.SessionID, Base64: base64.StdEncoding.EncodeToString(file.data)})
			if err != nil {
				return fmt.Errorf("--attach %s: %w", file.Name, err)
			}
			file.Ref.RelativePath = blob.BlobID
		}
		message.Content.Attachments = append(message.Content.Attachments, file.Attachment)
	}
	s.attachments = nil
	return nil
}
