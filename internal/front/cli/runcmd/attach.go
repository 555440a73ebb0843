package runcmd

import (
	"fmt"
	"mime"
	"os"
	"path/filepath"
	"strings"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/protocol"
)

// newAttachment points to a file, which must lie inside the session's directory.
func newAttachment(a *app.App, session protocol.Session, file string) (protocol.Attachment, error) {
	attachment := protocol.Attachment{Kind: "file", Name: filepath.Base(file), MimeType: "application/octet-stream",
		Ref: protocol.AttachmentRef{Kind: protocol.RefWorkspaceFile, RelativePath: file}}
	if known, _, _ := strings.Cut(mime.TypeByExtension(filepath.Ext(file)), ";"); known != "" {
		attachment.MimeType = known
	}
	if a.SSH != "" {
		return attachment, app.RequireUTF8(file)
	}
	info, err := os.Stat(file)
	if err != nil {
		return attachment, fmt.Errorf("--attach: %w; name a file that exists", err)
	}
	parent, err := a.Directory(filepath.Dir(file))
	if err != nil {
		return attachment, err
	}
	cwd, _ := filepath.EvalSymlinks(session.Cwd)
	relative, err := filepath.Rel(cwd, filepath.Join(parent, attachment.Name))
	if err != nil || !filepath.IsLocal(relative) {
		return attachment, fmt.Errorf("%s is outside the session's directory, %s; copy it there to attach it", file, session.Cwd)
	}
	attachment.Bytes, attachment.Ref.RelativePath = info.Size(), relative
	return attachment, app.RequireUTF8(relative)
}
