package main

import (
	"io"
	"net"
	"os"
	"path/filepath"

	"github.com/runtimehost/runtime-host/internal/fsys"
)

// echoVariable has this program serve as the far end of a socket.
const echoVariable = "BENCH_ECHO"

// Sizes of a submit's frame and of its line.
const (
	requestBytes = 256
	lineBytes    = 420
)

func echo(socket string) {
	conn := must(must(net.Listen("unix", socket)).Accept())
	for buf := make([]byte, requestBytes); ; {
		if _, err := io.ReadFull(conn, buf); err != nil {
			return
		}
		must(conn.Write(buf))
	}
}

// roundTrips returns a function that sends a request's worth of bytes to another process, and gets them back.
func roundTrips() func() {
	socket := filepath.Join(scratch(), "echo")
	spawn([]string{echoVariable + "=" + socket}, must(os.Executable()))
	conn, buf := dialWhenUp(socket), make([]byte, requestBytes)
	cleanups = append(cleanups, func() { _ = conn.Close() })
	return func() {
		must(conn.Write(buf))
		must(io.ReadFull(conn, buf))
	}
}

// syncedAppends returns a function that appends a line's worth of bytes and syncs them.
func syncedAppends() func() {
	file := must(fsys.OS.Open(filepath.Join(scratch(), "floor"), os.O_WRONLY|os.O_CREATE))
	cleanups = append(cleanups, func() { _ = file.Close() })
	line, size := make([]byte, lineBytes), int64(0)
	return func() {
		size += int64(must(file.WriteAt(line, size)))
		check(file.Sync())
	}
}
