package cli

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"mime"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/runtimehost/runtime-host/protocol"
)

// readText returns a TEXT argument, or stdin for "-".
func (a *app) readText(arg string) (string, error) {
	if arg == "-" {
		data, err := io.ReadAll(io.LimitReader(a.stdin, protocol.MaxMessageBytes+1))
		if err != nil {
			return "", fmt.Errorf("reading the text from stdin: %w", err)
		}
		if len(data) > protocol.MaxMessageBytes {
			return "", fmt.Errorf("stdin holds more than a message's limit of 1 MiB; put the text in a file and name that")
		}
		// What an editor on Windows adds would break a script's first command and each line's last word.
		arg = string(bytes.ReplaceAll(bytes.TrimPrefix(data, []byte("\ufeff")), []byte("\r\n"), []byte("\n")))
	}
	if arg == "" {
		return "", usagef("TEXT is empty, so there is nothing to send; give some, or - with a stdin that has some")
	}
	return arg, nil
}

// contentFor makes a message of text. Messages are UTF-8; a shell can be given other bytes by quoting.
func contentFor(backend protocol.BackendKind, text string) (protocol.Content, error) {
	if backend == protocol.BackendShell && !utf8.ValidString(text) {
		return protocol.Content{Text: "eval " + shellQuote(text), DisplayText: strings.ToValidUTF8(text, "\ufffd")}, nil
	}
	return protocol.Content{Text: text}, requireUTF8(text)
}

// withPreamble puts shell commands, each ending in "; ", before a message, where no screen shows them.
func withPreamble(preamble string, content protocol.Content) protocol.Content {
	if preamble != "" {
		content.DisplayText = cmp.Or(content.DisplayText, content.Text)
		content.Text = preamble + content.Text
	}
	return content
}

// preambleOf lets an edit keep a message's directory and variables.
func preambleOf(content protocol.Content) string {
	preamble, found := strings.CutSuffix(content.Text, content.DisplayText)
	if !found {
		preamble, _, found = strings.Cut(content.Text, "eval '")
	}
	if !found || content.DisplayText == "" || !strings.HasSuffix(preamble, "; ") {
		return ""
	}
	return preamble
}

// requireUTF8 refuses what the wire would silently alter.
func requireUTF8(texts ...string) error {
	for _, text := range texts {
		if !utf8.ValidString(text) {
			return usagef("%.80q is not UTF-8, which only a shell's commands need not be; convert or rename it", text)
		}
	}
	return nil
}

// callerEnv is this process's environment. It is nil with --ssh, where it would mean nothing.
func (a *app) callerEnv() protocol.Env {
	if a.ssh != "" {
		return nil
	}
	variables := os.Environ()
	env := make(protocol.Env, len(variables))
	for _, variable := range variables {
		if name, value, ok := strings.Cut(variable, "="); ok && name != "" {
			env[name] = value
		}
	}
	return env
}

// binaryValues names the variables that aren't UTF-8.
func binaryValues(env protocol.Env) (names []string) {
	for name, value := range env {
		if !utf8.ValidString(name) || !utf8.ValidString(value) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (a *app) dropBinaryValues(env protocol.Env) {
	for _, name := range binaryValues(env) {
		delete(env, name)
		a.notef("the variable %s is left out, because it is not UTF-8", name)
	}
}

// escapeBinaryValues makes env fit for a message, and returns the shell commands that undo that.
func escapeBinaryValues(env protocol.Env) (restore string) {
	for _, name := range binaryValues(env) {
		if isShellName(name) {
			var commands string
			env[name], commands = escapeValue(name, env[name])
			restore += commands
		}
	}
	return restore
}

// withVariables adds an agent's variables to an environment, unless that is nil: the default.
func withVariables(env protocol.Env, agent knownAgent) protocol.Env {
	if env != nil {
		maps.Copy(env, agent.env)
	}
	return env
}

func directoryFlag(cmd *cobra.Command, dir *string, usage string) {
	cmd.Flags().VarP(filled(dir), "cwd", "C", usage)
	_ = cmd.MarkFlagDirname("cwd")
}

// attachment points to a file, which must lie inside the session's directory.
func (a *app) attachment(session protocol.Session, file string) (protocol.Attachment, error) {
	attachment := protocol.Attachment{Kind: "file", Name: filepath.Base(file), MimeType: "application/octet-stream",
		Ref: protocol.AttachmentRef{Kind: protocol.RefWorkspaceFile, RelativePath: file}}
	if known, _, _ := strings.Cut(mime.TypeByExtension(filepath.Ext(file)), ";"); known != "" {
		attachment.MimeType = known
	}
	if a.ssh != "" {
		return attachment, requireUTF8(file)
	}
	info, err := os.Stat(file)
	if err != nil {
		return attachment, fmt.Errorf("--attach: %w; name a file that exists", err)
	}
	parent, err := a.directory(filepath.Dir(file))
	if err != nil {
		return attachment, err
	}
	cwd, _ := filepath.EvalSymlinks(session.Cwd)
	relative, err := filepath.Rel(cwd, filepath.Join(parent, attachment.Name))
	if err != nil || !filepath.IsLocal(relative) {
		return attachment, fmt.Errorf("%s is outside the session's directory, %s; copy it there to attach it", file, session.Cwd)
	}
	attachment.Bytes, attachment.Ref.RelativePath = info.Size(), relative
	return attachment, requireUTF8(relative)
}
