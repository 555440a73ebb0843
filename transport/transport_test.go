package transport

import (
	"bytes"
	"errors"
	"io"
	"net"
	"os"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"
)

type countingWriter struct {
	bytes.Buffer
	writes int
}

func (w *countingWriter) Write(p []byte) (int, error) {
	w.writes++
	return w.Buffer.Write(p)
}

func TestFramesSurviveAnySplit(t *testing.T) {
	bodies := [][]byte{{1}, bytes.Repeat([]byte("x"), 100_000), []byte("last")}
	var wire countingWriter
	for _, body := range bodies {
		if err := WriteFrame(&wire, body); err != nil {
			t.Fatal(err)
		}
	}
	if wire.writes != len(bodies) || !bytes.HasPrefix(wire.Bytes(), []byte{0, 0, 0, 1, 1, 0, 1, 0x86, 0xa0}) {
		t.Fatalf("%d writes, starting % x", wire.writes, wire.Bytes()[:9])
	}
	frames := NewReader(iotest.OneByteReader(&wire), 100_000)
	for _, want := range bodies {
		if got, err := frames.Next(); err != nil || !bytes.Equal(got, want) {
			t.Fatalf("got %d bytes, %v; want %d", len(got), err, len(want))
		}
	}
	if _, err := frames.Next(); !errors.Is(err, io.EOF) {
		t.Fatalf("at the end: %v", err)
	}
}

func TestBadStreams(t *testing.T) {
	for stream, want := range map[string]error{
		"\x00\x00\x00\x00":    ErrLength,
		"\x00\x00\x00\x09":    ErrLength,
		"\xff\xff\xff\xff":    ErrLength,
		"\x00\x00":            io.ErrUnexpectedEOF,
		"\x00\x00\x00\x08":    io.ErrUnexpectedEOF,
		"\x00\x00\x00\x08abc": io.ErrUnexpectedEOF,
	} {
		if _, err := NewReader(strings.NewReader(stream), 8).Next(); !errors.Is(err, want) {
			t.Errorf("%q: got %v, want %v", stream, err, want)
		}
	}
	if err := WriteFrame(io.Discard, nil); !errors.Is(err, ErrLength) {
		t.Errorf("writing an empty frame: %v", err)
	}
}

func TestABannerIsShownAndCostsNoMemory(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := NewReader(strings.NewReader("Welcome to box"), 16<<20).Next()
	runtime.ReadMemStats(&after)
	if !errors.Is(err, ErrLength) || !strings.Contains(err.Error(), "Welcome to box") {
		t.Errorf("got %v", err)
	}
	if spent := after.TotalAlloc - before.TotalAlloc; spent > 1<<20 {
		t.Errorf("allocated %d bytes", spent)
	}
}

func TestBothEndsKnowTheirPeer(t *testing.T) {
	t.Chdir(t.TempDir())
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: "s"})
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	near, err := Dial(t.Context(), "s")
	if err != nil {
		t.Fatal(err)
	}
	defer near.Close()
	far, err := listener.AcceptUnix()
	if err != nil {
		t.Fatal(err)
	}
	defer far.Close()
	for _, conn := range []*net.UnixConn{near, far} {
		if err := CheckPeer(conn); err != nil {
			t.Error(err)
		}
		if err := checkPeer(conn, os.Geteuid()+1); !errors.Is(err, ErrForeignPeer) {
			t.Errorf("as another user: %v", err)
		}
	}
}
