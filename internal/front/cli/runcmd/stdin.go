package runcmd

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/connect"
	"github.com/runtimehost/runtime-host/protocol"
)

// callerInput is --stdin, and what it read.
type callerInput struct {
	wanted bool
	// settled is true if waiting input needs no remark, or has had it.
	settled bool
	data    []byte
}

func (in *callerInput) addFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&in.wanted, "stdin", false, "read your stdin to its end, up to 10 MiB, and pass it to the command, or add it to the prompt")
}

// checkInputFlags comes once the arguments are known.
func (s *submission) checkInputFlags(cmd *cobra.Command, args []string) error {
	textIsInput := len(args) == 1 && args[0] == "-" && cmd.ArgsLenAtDash() != 0
	s.input.settled = cmd.Flags().Changed("stdin") || textIsInput || s.terminal || s.quiet
	switch {
	case s.input.wanted && textIsInput:
		return app.Usagef("--stdin and a TEXT of - would both read stdin; give TEXT as an argument")
	case s.input.wanted && s.terminal:
		return app.Usagef("--stdin and -t would both be the command's stdin; give one")
	}
	return nil
}

// readInput takes all of stdin before anything is recorded, since the message may run when this command is long gone.
func (s *submission) readInput() (err error) {
	if !s.input.wanted {
		return nil
	}
	if app.IsTerminal(s.Stdin) && !s.quiet {
		s.Notef("reading the input from the terminal; end it with Ctrl-D")
	}
	if s.input.data, err = io.ReadAll(io.LimitReader(s.Stdin, protocol.MaxBlobBytes+1)); err != nil {
		return fmt.Errorf("--stdin: %w", err)
	}
	if len(s.input.data) > protocol.MaxBlobBytes {
		return fmt.Errorf("stdin holds more than the limit of %d MiB, so nothing was queued; save it in a file, and name that in TEXT", protocol.MaxBlobBytes>>20)
	}
	if s.agentName != "" {
		_, err = promptWithInput(s.text, s.input.data) // before a session is made for it
	}
	return err
}

// addInput puts what --stdin read into a message.
func (s *submission) addInput(ctx context.Context, c *client.Client, session protocol.Session, message *protocol.SubmitInput) (err error) {
	switch {
	case len(s.input.data) == 0:
		s.noteUnreadInput()
		return nil
	case session.Backend.Kind == protocol.BackendACP:
		message.Content.Text, err = promptWithInput(message.Content.Text, s.input.data)
		return err
	}
	if err := connect.RequireFeature(ctx, s.App, c, protocol.FeatureRunOptions, "--stdin"); err != nil {
		return err
	}
	blob, err := client.Do(ctx, c, protocol.OpBlobPut, protocol.BlobPutInput{SessionID: session.SessionID, Base64: base64.StdEncoding.EncodeToString(s.input.data)})
	if err != nil {
		return fmt.Errorf("--stdin: %w", err)
	}
	message.StdinBlobID, s.input.data = blob.BlobID, nil
	return nil
}

// promptWithInput puts the input below the prompt, after an empty line.
func promptWithInput(prompt string, input []byte) (string, error) {
	const advice = "so it can't be added to a prompt; save it in a file, and give that to --attach"
	text := strings.TrimRight(prompt, "\n") + "\n\n" + strings.TrimPrefix(string(input), "\ufeff")
	switch {
	case !utf8.Valid(input) || bytes.IndexByte(input, 0) >= 0:
		return "", fmt.Errorf("stdin is not UTF-8 text, %s", advice)
	case len(text) > protocol.MaxMessageBytes:
		return "", fmt.Errorf("stdin and TEXT pass a message's limit of 1 MiB, %s", advice)
	}
	return text, nil
}

// noteUnreadInput remarks, once, on input that the caller seems to have meant for the message.
func (s *submission) noteUnreadInput() {
	if !s.input.settled && hasWaitingInput(s.Stdin) {
		s.input.settled = true
		s.Notef("your stdin has input, which is not passed on; --stdin passes it, and --stdin=false ends this remark")
	}
}

// hasWaitingInput neither reads nor waits. What is typed ahead on a terminal is for the shell.
func hasWaitingInput(file *os.File) bool {
	info, err := file.Stat()
	switch {
	case err != nil:
		return false
	case info.Mode().IsRegular():
		at, err := file.Seek(0, io.SeekCurrent)
		return err == nil && at < info.Size()
	case info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) == 0:
		return false
	}
	waiting := 0
	if raw, err := file.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { waiting, _ = unix.IoctlGetInt(int(fd), countWaitingBytes) })
	}
	return waiting > 0
}
