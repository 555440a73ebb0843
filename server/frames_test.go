package server

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/runtimehost/runtime-host/protocol"
)

func TestABadFrameClosesItsConnectionOnly(t *testing.T) {
	const request = "\x83\xa4kind\xa7request\xa9requestId\x01\xa5input"
	r := newRig(t)
	other := r.greeted()
	for name, wire := range map[string][]byte{
		"empty":          {0, 0, 0, 0},
		"too long":       binary.BigEndian.AppendUint32(nil, protocol.MaxFrameBytes+1),
		"text":           []byte("GET / HTTP/1.1\r\n\r\n"),
		"a list":         framed([]byte("\x91\x01")),
		"cut short":      framed([]byte(request)),
		"trailing bytes": framed([]byte(request + "\x80\x80")),
		"a huge list":    framed([]byte(request + "\xdd\xff\xff\xff\xff")),
		"too deep":       framed([]byte(request + strings.Repeat("\x91", protocol.MaxNesting) + "\x01")),
		"a key twice":    framed([]byte(request + "\x82\xa1a\x01\xa1a\x02")),
		"a number key":   framed([]byte(request + "\x81\x01\x01")),
		"no kind":        framed([]byte("\x80")),
		"unknown kind":   framed([]byte("\x81\xa4kind\xa1x")),
		"no requestId":   framed([]byte("\x81\xa4kind\xa7request")),
		"hello again":    framed([]byte("\x81\xa4kind\xa5hello")),
		"large garbage":  framed(make([]byte, 1<<20)),
	} {
		p := r.greeted()
		must(p.Write(wire))
		if refusal := next[*protocol.ErrorFrame](p).Error; refusal.Code != protocol.ErrInvalidFrame {
			t.Errorf("%s: %v", name, &refusal)
		}
		p.wantEnd()
	}
	early := r.dial()
	early.ask(1, "fill", 1)
	next[*protocol.ErrorFrame](early)
	early.wantEnd()
	if handled := r.handled.Load(); handled > 0 {
		t.Errorf("%d of them reached the handler", handled)
	}

	must(other.Write(framed([]byte(request + strings.Repeat("\x91", protocol.MaxNesting-1) + "\x01"))))
	next[*protocol.Response](other)
}

func TestAnotherProtocolIsToldWhatTheHostSpeaks(t *testing.T) {
	p := newRig(t).dial()
	p.send(&protocol.Hello{ProtocolMin: 2, ProtocolMax: 3})
	if got := *next[*protocol.Incompatible](p); got != (protocol.Incompatible{ProtocolMin: 1, ProtocolMax: 1}) {
		t.Errorf("%+v", got)
	}
	p.wantEnd()
}

func TestFramesOfEverySizeArriveThroughMemoryAndFiles(t *testing.T) {
	for _, memory := range []int64{spoolMemory, 0} {
		t.Run(fmt.Sprint(memory), func(t *testing.T) {
			p := newRig(t, func(s *Server) { s.spools.maxMemory = memory }).greeted()
			const head = "\x85\xa4kind\xa7request\xa9requestId\x01\xa9operation\xa4fill\xa3pad\xc6"
			for _, size := range []int{100, readBuffer, readBuffer + 1, protocol.MaxFrameBytes} {
				pad := framed(make([]byte, size-len(head)-4-11))
				must(p.Write(framed(slices.Concat([]byte(head), pad, []byte("\xa5input\xce"), binary.BigEndian.AppendUint32(nil, uint32(size-50))))))
				p.wantFill(size - 50)
			}
			p.ask(1, "fill", protocol.MaxFrameBytes)
			if refusal := next[*protocol.Response](p).Error; !errors.Is(refusal, protocol.ErrLimitExceeded) {
				t.Errorf("an answer past the limit: %v", refusal)
			}
		})
	}
}

func TestCloseTellsSubscribersAndDoesNotWaitForTheDeaf(t *testing.T) {
	r := newRig(t)
	deaf, listening := r.greeted(), r.greeted()
	deaf.ask(1, "feed", nil)
	next[*protocol.Response](deaf)
	listening.ask(1, "idle", nil)
	next[*protocol.Response](listening)
	r.SetRestarting(true)
	r.Close()
	if last := next[*protocol.ClosedFrame](listening); last.Reason != protocol.ClosedHostDraining || !last.Restarting {
		t.Errorf("%+v", last)
	}
	listening.wantEnd()
	r.dial().wantEnd()
}
