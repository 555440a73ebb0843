package main

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/google/uuid"

	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/rootauth"
	"github.com/runtimehost/runtime-host/transport"
)

// plainEnv is the environment of hosts, peers and floors alike.
func plainEnv(home string) []string {
	return []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "TMPDIR=" + home, "TERM=dumb"}
}

// process is a child that the benchmark has started.
type process struct{ *exec.Cmd }

func spawn(env []string, program string, args ...string) process {
	p := process{exec.Command(program, args...)}
	p.Env = env
	check(p.Start())
	cleanups = append(cleanups, func() { p.end(syscall.SIGTERM) })
	return p
}

func (p process) end(signal syscall.Signal) {
	if p.ProcessState == nil {
		_ = p.Process.Signal(signal)
		_ = p.Wait() // the signal is no failure
	}
}

func run(env []string, program string, args ...string) {
	cmd := exec.Command(program, args...)
	cmd.Env = env
	check(cmd.Run())
}

// poll waits for a condition. Its pause is short against all that is measured.
func poll(holds func() bool) {
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(50 * time.Microsecond) {
		if time.Now().After(deadline) {
			panic("gave up waiting")
		}
	}
}

func dialWhenUp(socket string) (conn net.Conn) {
	poll(func() bool {
		unix, err := transport.Dial(context.Background(), socket)
		conn = unix
		return err == nil
	})
	return conn
}

// host is a running binary, and a first connection to it.
type host struct {
	process
	*wire
	root string
}

// serve returns once the host has given its first answer.
func serve(root string, flags ...string) *host {
	h := &host{root: root, process: spawn(plainEnv(root), *binary, append([]string{"serve", "--root", root}, flags...)...)}
	h.wire = h.connect()
	call(h.wire, protocol.OpHostStatus, protocol.Empty{})
	return h
}

// wire is a connection with no retries and no goroutine of its own.
type wire struct {
	conn   net.Conn
	frames *transport.Reader
	origin protocol.Origin
	buf    []byte
}

func (h *host) connect() *wire {
	w := &wire{conn: dialWhenUp(rootauth.SocketPath(h.root))}
	cleanups = append(cleanups, func() { _ = w.conn.Close() })
	w.frames = transport.NewReader(w.conn, protocol.MaxFrameBytes)
	w.send(&protocol.Hello{ProtocolMin: protocol.Version, ProtocolMax: protocol.Version})
	w.origin.OriginHostEpoch = w.next().(*protocol.Accepted).HostEpoch
	return w
}

func (w *wire) send(frame protocol.Frame) {
	w.buf = must(protocol.AppendFrame(append(w.buf[:0], make([]byte, transport.HeaderSize)...), frame))
	transport.PutHeader(w.buf)
	must(w.conn.Write(w.buf))
}

func (w *wire) next() protocol.Frame { return must(protocol.DecodeHostFrame(must(w.frames.Next()))) }

// answer skips the frames of subscriptions, most of them without the cost of decoding.
func (w *wire) answer(result any) {
	for {
		body := must(w.frames.Next())
		if !bytes.Contains(body, []byte("requestId")) {
			continue
		}
		if response, ok := must(protocol.DecodeHostFrame(body)).(*protocol.Response); ok {
			if !response.OK {
				panic(fmt.Sprint("refused: ", response.Error))
			}
			check(response.Result.(protocol.Raw).Decode(result))
			return
		}
	}
}

// post sends a request, and leaves its answer to be read.
func post[I, R any](w *wire, op protocol.Op[I, R], input I) {
	w.send(&protocol.Request{RequestID: 1, Operation: op.Name, Input: input})
}

func call[I, R any](w *wire, op protocol.Op[I, R], input I) (result R) {
	post(w, op, input)
	w.answer(&result)
	return result
}

func (w *wire) create(name string) string {
	return w.createWith(protocol.SessionCreateInput{Name: name, Cwd: "/"})
}

// The settings of sessions whose turns end with the host, and outlive it.
var (
	plain     = protocol.SessionCreateInput{Cwd: "/"}
	surviving = protocol.SessionCreateInput{Cwd: "/", SurviveMs: time.Minute.Milliseconds()}
)

func (w *wire) createWith(settings protocol.SessionCreateInput) string {
	return call(w, protocol.OpSessionCreate, settings).SessionID
}

// paused returns a new session that queues all it is given.
func (w *wire) paused(name string) string {
	id := w.create(name)
	call(w, protocol.OpQueuePause, protocol.QueuePauseInput{Origin: w.origin, SessionID: id, PauseID: "pause"})
	return id
}

func (w *wire) message(sessionID, text string) protocol.SubmitInput {
	return protocol.SubmitInput{Origin: w.origin, SessionID: sessionID, MessageID: uuid.NewString(), Content: protocol.Content{Text: text}, Placement: protocol.NextTurn}
}

func (w *wire) submit(sessionID, text string) protocol.SubmitResult {
	return call(w, protocol.OpSubmit, w.message(sessionID, text))
}

// fill queues count messages, a hundred at a time.
func (w *wire) fill(sessionID string, count int) {
	w.fillWith(count, func() protocol.SubmitInput { return w.message(sessionID, "true") })
}

func (w *wire) fillWith(count int, next func() protocol.SubmitInput) {
	for ; count > 0; count -= 100 {
		for range min(count, 100) {
			post(w, protocol.OpSubmit, next())
		}
		for range min(count, 100) {
			w.answer(new(protocol.SubmitResult))
		}
	}
}

// turn runs a command to its successful end.
func (w *wire) turn(sessionID, text string) {
	turn := call(w, protocol.OpTurnWait, protocol.TurnInput{SessionID: sessionID, TurnID: w.submit(sessionID, text).TurnID})
	if turn.Status != protocol.StatusCompleted {
		panic(fmt.Sprintf("%q: %+v", text, turn))
	}
}

func (w *wire) remove(sessionID string) {
	call(w, protocol.OpSessionRemove, protocol.SessionInput{SessionID: sessionID})
}
