// Package compose makes a message's content and environment from the caller's, which need not be UTF-8.
package compose

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/shellwords"
	"github.com/runtimehost/runtime-host/protocol"
)

// Content makes a message of text. Messages are UTF-8; a shell can be given other bytes by quoting.
func Content(backend protocol.BackendKind, text string) (protocol.Content, error) {
	if backend == protocol.BackendShell && !utf8.ValidString(text) {
		return protocol.Content{Text: "eval " + shellwords.Quote(text), DisplayText: strings.ToValidUTF8(text, "\ufffd")}, nil
	}
	return protocol.Content{Text: text}, app.RequireUTF8(text)
}

// WithPreamble puts shell commands, each ending in "; ", before a message, where no screen shows them.
func WithPreamble(preamble string, content protocol.Content) protocol.Content {
	if preamble != "" {
		content.DisplayText = cmp.Or(content.DisplayText, content.Text)
		content.Text = preamble + content.Text
	}
	return content
}

// PreambleOf lets an edit keep a message's directory and variables.
func PreambleOf(content protocol.Content) string {
	preamble, found := strings.CutSuffix(content.Text, content.DisplayText)
	if !found {
		preamble, _, found = strings.Cut(content.Text, "eval '")
	}
	if !found || content.DisplayText == "" || !strings.HasSuffix(preamble, "; ") {
		return ""
	}
	return preamble
}
