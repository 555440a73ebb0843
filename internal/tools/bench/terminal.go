package main

import (
	"bytes"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/creack/pty"

	"github.com/runtimehost/runtime-host/protocol"
)

// echoer reads raw keys and writes each back, as a shell's line editor does.
const echoer = "stty raw -echo; echo ready; exec cat"

// keyEcho times a key from a terminal to the program and back, with each side attached to a program that runs already.
func keyEcho() {
	h := serve(scratch())
	env := append(plainEnv(h.root), "TERM=xterm-256color")
	h.create("keys")
	run(env, *binary, "submit", "--root", h.root, "-qts", "keys", echoer)
	ours := typist(env, *binary, "attach", "--root", h.root, "keys")
	var tmux side
	if _, err := exec.LookPath("tmux"); err == nil {
		socket := scratch() + "/s"
		run(env, "tmux", "-S", socket, "-f", os.DevNull, "new-session", "-d", echoer, ";", "set", "status", "off")
		cleanups = append(cleanups, func() { run(env, "tmux", "-S", socket, "kill-server") })
		tmux = typist(env, "tmux", "-S", socket, "attach")
	}
	samples := interleave(*rounds, ours, tmux, wireTypist(h))
	row("a key's echo through `attach`", "through tmux", samples[0], samples[1], millis, atMost(1.5, "×"))
	row("the same at the host's socket", "through tmux", samples[2], samples[1], millis, forScale)
}

// typist runs a program on a terminal.
func typist(env []string, program string, args ...string) side {
	p := process{exec.Command(program, args...)}
	p.Env = env
	terminal := must(pty.StartWithSize(p.Cmd, &pty.Winsize{Cols: 80, Rows: 24}))
	cleanups = append(cleanups, func() { p.end(syscall.SIGTERM); _ = terminal.Close() })
	buf := make([]byte, 64<<10)
	await := func(text string) {
		for got := 0; !bytes.Contains(buf[:got], []byte(text)); {
			got += must(terminal.Read(buf[got:]))
		}
	}
	await("ready")
	return keystrokes(func(key string) {
		must(terminal.WriteString(key))
		await(key)
	})
}

// wireTypist has no client process, and no terminal of the user's.
func wireTypist(h *host) side {
	w := h.connect()
	message := w.message(w.create("wire"), echoer)
	message.Terminal = &protocol.TerminalSize{Cols: 80, Rows: 24}
	turn := protocol.TurnInput{SessionID: message.SessionID, TurnID: call(w, protocol.OpSubmit, message).TurnID}
	poll(func() bool { return strings.HasPrefix(call(w, protocol.OpTerminalScreen, turn).Text, "ready\n") })
	call(w, protocol.OpTerminalAttach, turn)
	return keystrokes(func(key string) {
		post(w, protocol.OpTerminalInput, protocol.TerminalInputInput{SessionID: turn.SessionID, TurnID: turn.TurnID, Text: key})
		for echoed := false; !echoed; {
			frame, ok := w.next().(*protocol.TerminalFrame)
			echoed = ok && strings.Contains(frame.Text, key)
		}
	})
}

// keystrokes is the median of some keys. Between them all processes go back to sleep, as they do for a person.
func keystrokes(echo func(key string)) side {
	return func() float64 {
		times := make([]float64, 100)
		for i := range times {
			time.Sleep(5 * time.Millisecond)
			times[i] = timed(func() { echo("@#"[i%2:][:1]) })
		}
		return median(times)
	}
}
