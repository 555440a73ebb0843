// Package clients_test checks that no client can hurt the real host or its other clients.
package clients_test

import (
	"encoding/binary"
	"flag"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/testkit/hosttest"
	"github.com/runtimehost/runtime-host/internal/testkit/proctest"
	"github.com/runtimehost/runtime-host/internal/testkit/shelltest"
	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/transport"
)

var crowdSize = flag.Int("crowd", 0, "connections in every crowd; by default the costly ones have fewer than 1,000")

const memoryLimitMiB = 256

// framed spells frames as they are on the wire.
func framed(t testing.TB, frames ...protocol.Frame) (wire []byte) {
	for _, frame := range frames {
		body := hosttest.Must(protocol.AppendFrame(nil, frame))(t)
		wire = append(binary.BigEndian.AppendUint32(wire, uint32(len(body))), body...)
	}
	return wire
}

var hello = &protocol.Hello{ProtocolMin: 1, ProtocolMax: 1}

// flood is a hello and many times one request.
func flood(t testing.TB, times int, operation string, input any) []byte {
	return append(framed(t, hello), slices.Repeat(framed(t, &protocol.Request{RequestID: 1, Operation: operation, Input: input}), times)...)
}

// unfinished is a hello and the start of a frame.
func unfinished(t testing.TB, size, sent int) []byte {
	return append(binary.BigEndian.AppendUint32(framed(t, hello), uint32(size)), make([]byte, sent)...)
}

// fillQueue pauses a session and queues 8 MiB.
func fillQueue(s *shelltest.Session) {
	s.Pause()
	for i := range 8 {
		s.Submit(fmt.Sprint("m", i), strings.Repeat("#", protocol.MaxMessageBytes))
	}
}

// Each crowd sends its bytes and then neither reads nor hangs up.
func TestCrowd(t *testing.T) {
	proctest.NeedsLinux(t)
	subscribe := func(s *shelltest.Session) any {
		return &protocol.SubscriptionOpenInput{SessionID: s.ID, Transcript: client.After(0)}
	}
	for _, crowd := range []struct {
		name string
		size int
		send func(*testing.T, *shelltest.Session) []byte
	}{
		{"never says hello", 1000, func(*testing.T, *shelltest.Session) []byte { return nil }},
		{"stalls in a small frame", 1000, func(t *testing.T, _ *shelltest.Session) []byte { return unfinished(t, 5000, 4000) }},
		{"stalls early in the largest frame", 300, func(t *testing.T, _ *shelltest.Session) []byte {
			return unfinished(t, protocol.MaxFrameBytes, 1<<20)
		}},
		{"stalls late in the largest frame", 20, func(t *testing.T, _ *shelltest.Session) []byte {
			return unfinished(t, protocol.MaxFrameBytes, protocol.MaxFrameBytes-1)
		}},
		{"asks for small answers", 100, func(t *testing.T, _ *shelltest.Session) []byte { return flood(t, 2000, "host.status", nil) }},
		{"asks for a full queue", 36, func(t *testing.T, s *shelltest.Session) []byte {
			fillQueue(s)
			return flood(t, 100, "session.query", &protocol.SessionQueryInput{SessionID: s.ID})
		}},
		{"retries the retract of a full queue", 1, func(t *testing.T, s *shelltest.Session) []byte {
			fillQueue(s)
			input := protocol.QueueRetractInput{SessionID: s.ID, RetractID: "r"}
			shelltest.Do(s, protocol.OpQueueRetract, input)
			input.OriginHostEpoch = "any"
			return flood(t, max(40/max(*crowdSize, 1), 2), "queue.retract", &input)
		}},
		{"subscribes to a flood", 1000, func(t *testing.T, s *shelltest.Session) []byte {
			s.Start("head -c 20000000 /dev/zero | tr '\\0' x")
			return flood(t, 1, "subscription.open", subscribe(s))
		}},
		{"subscribes without end", 60, func(t *testing.T, s *shelltest.Session) []byte {
			return flood(t, 1500, "subscription.open", &protocol.SubscriptionOpenInput{SessionID: s.ID})
		}},
		{"waits for a turn", 20, func(t *testing.T, s *shelltest.Session) []byte {
			turn := s.Start("sleep 3600")
			return flood(t, 1100, "turn.wait", &protocol.TurnInput{SessionID: s.ID, TurnID: turn.TurnID})
		}},
	} {
		t.Run(crowd.name, func(t *testing.T) {
			if *crowdSize > 0 {
				crowd.size = *crowdSize
			} else if hosttest.Racing() {
				crowd.size = min(crowd.size, max(crowd.size/20, 3)) // a race needs few, and the bound isn't checked
			}
			h := hosttest.Start(t)
			bystander := shelltest.New(t, h)
			wire := crowd.send(t, shelltest.New(t, h))
			conns := gather(t, h, crowd.size, wire)
			bystander.Run("true")
			awaitCalm(t, h)

			isServed(t, bystander)
			for _, conn := range conns {
				conn.Close()
			}
			awaitCalm(t, h)
			hosttest.Eventually(t, "the crowd's descriptors to be closed", func() bool { return crowdIsGone(t, h, bystander) })

			peak := peakMiB(t, h)
			t.Logf("%d connections: a peak of %d MiB", crowd.size, peak)
			if peak >= memoryLimitMiB && !hosttest.Racing() {
				t.Errorf("the limit is %d MiB", memoryLimitMiB)
			}
		})
	}
}

// gather connects a crowd, and sends each member's bytes as far as the host takes them.
func gather(t *testing.T, h *hosttest.Host, size int, wire []byte) (conns []*net.UnixConn) {
	var sending sync.WaitGroup
	for range size {
		var conn *net.UnixConn
		hosttest.Eventually(t, "room in the backlog", func() bool {
			conn, _ = transport.Dial(t.Context(), h.Info.Endpoint)
			return conn != nil
		})
		conns = append(conns, conn)
		sending.Go(func() { _, _ = conn.Write(wire) })
	}
	t.Cleanup(func() {
		for _, conn := range conns {
			conn.Close()
		}
		sending.Wait()
	})
	return conns
}

// awaitCalm waits until the host has done what the crowd can make it do: all
// its threads sleep, several times in a row. Processor time would mislead on a loaded machine.
func awaitCalm(t *testing.T, h *hosttest.Host) {
	for calm, deadline := 0, time.Now().Add(10*hosttest.Patience); calm < 5; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the host is still busy with the crowd")
		}
		calm++
		for _, thread := range hosttest.Must(filepath.Glob(fmt.Sprintf("/proc/%d/task/*/stat", h.Info.PID)))(t) {
			if stat, _ := os.ReadFile(thread); !strings.Contains(string(stat), ") S ") {
				calm = 0
			}
		}
	}
}

// isServed has a client send and receive large frames, without a reconnect.
func isServed(t *testing.T, s *shelltest.Session) {
	connection := s.Client.Host().ConnectionID
	s.Pause()
	text := strings.Repeat("#", protocol.MaxMessageBytes)
	for _, id := range []string{"a", "b", "c"} {
		s.Submit(id, text)
	}
	shelltest.Equal(t, "the queue", shelltest.MessageIDs(s.Snapshot().Queue.Followup), []string{"a", "b", "c"})
	shelltest.Equal(t, "the output", s.Output(s.Run("echo served").TurnID), "served\n")
	shelltest.Equal(t, "the bystander's connection", s.Client.Host().ConnectionID, connection)
}

func peakMiB(t *testing.T, h *hosttest.Host) (kib int) {
	_, line, _ := strings.Cut(string(hosttest.Must(os.ReadFile(fmt.Sprintf("/proc/%d/status", h.Info.PID)))(t)), "VmHWM:")
	hosttest.Must(fmt.Sscan(line, &kib))(t)
	return kib >> 10
}

// crowdIsGone allows for the sockets of two clients, the listener and a few keepers.
func crowdIsGone(t *testing.T, h *hosttest.Host, s *shelltest.Session) bool {
	open := strings.Join(shelltest.OpenFiles(t, h), " ")
	return !strings.Contains(open, ".spool-") && strings.Count(open, "socket:") < 10 &&
		shelltest.Do(s, protocol.OpHostStatus, protocol.Empty{}).Connections == 2
}

func TestASilentClientIsClosedAndAQuietOneIsNot(t *testing.T) {
	t.Parallel()
	h := hosttest.Start(t)
	quiet, since := h.Wire(), time.Now()
	silent := h.Dial()
	_ = silent.Conn.SetReadDeadline(time.Now().Add(hosttest.Patience))
	if said := hosttest.Must(io.ReadAll(silent.Conn))(t); len(said) > 0 || time.Since(since) < protocol.HelloTimeout {
		t.Fatalf("closed after %v, with %q", time.Since(since), said)
	}
	hosttest.Must(hosttest.Call(quiet, protocol.OpHostStatus, protocol.Empty{}))(t)
}
