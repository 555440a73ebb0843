package app

import (
	"bytes"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/runtimehost/runtime-host/protocol"
)

// ReadText returns a TEXT argument, or stdin for "-".
func (a *App) ReadText(arg string) (string, error) {
	if arg == "-" {
		data, err := io.ReadAll(io.LimitReader(a.Stdin, protocol.MaxMessageBytes+1))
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
		return "", Usagef("TEXT is empty, so there is nothing to send; give some, or - with a stdin that has some")
	}
	return arg, nil
}

// RequireUTF8 refuses what the wire would silently alter.
func RequireUTF8(texts ...string) error {
	for _, text := range texts {
		if !utf8.ValidString(text) {
			return Usagef("%.80q is not UTF-8, which only a shell's commands need not be; convert or rename it", text)
		}
	}
	return nil
}
