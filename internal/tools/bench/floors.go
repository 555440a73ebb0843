package main

import (
	"io"
	"net"
	"os"
	"path/filepath"

	"github.com/runtimehost/runtime-host/internal/fsys"
)

// farEndVariable names one of farEnds, as which this program then serves the socket in its argument.
const farEndVariable = "BENCH_FAR_END"

var farEnds = map[string]func(net.Listener){"echo": echo, "bare": bareServer}

// Sizes of a submit's frame and of its line.
const (
	requestBytes = 256
	lineBytes    = 420
)

func eachRequest(conn net.Conn, handle func([]byte)) {
	for buf := make([]byte, requestBytes); ; handle(buf) {
		if _, err := io.ReadFull(conn, buf); err != nil {
			return
		}
	}
}

func echo(listener net.Listener) {
	conn := must(listener.Accept())
	eachRequest(conn, func(request []byte) { must(conn.Write(request)) })
}

// bareServer has the host's system calls and group commit, and does no other work.
func bareServer(listener net.Listener) {
	waiting := make(chan net.Conn, clients)
	go func() {
		for {
			conn := must(listener.Accept())
			go eachRequest(conn, func([]byte) { waiting <- conn })
		}
	}()
	appendLines, answer := appender(listener.Addr().String()+".log"), make([]byte, requestBytes)
	for batch := []net.Conn{}; ; batch = batch[:0] {
		for batch = append(batch, <-waiting); len(waiting) > 0; {
			batch = append(batch, <-waiting)
		}
		appendLines(len(batch))
		for _, conn := range batch {
			must(conn.Write(answer))
		}
	}
}

// farEnd starts another process, and returns its socket.
func farEnd(name string) string {
	socket := filepath.Join(scratch(), name)
	spawn([]string{farEndVariable + "=" + name}, must(os.Executable()), socket)
	return socket
}

// roundTrips returns a function that sends a request's worth of bytes to a socket, and gets as many back.
func roundTrips(socket string) func() {
	conn, buf := dialWhenUp(socket), make([]byte, requestBytes)
	cleanups = append(cleanups, func() { _ = conn.Close() })
	return func() {
		must(conn.Write(buf))
		must(io.ReadFull(conn, buf))
	}
}

// appender returns a function that appends so many lines' worth of bytes and syncs them.
func appender(path string) func(lines int) {
	file := must(fsys.OS.Open(path, os.O_WRONLY|os.O_CREATE))
	cleanups = append(cleanups, func() { _ = file.Close() })
	data, size := make([]byte, clients*lineBytes), int64(0)
	return func(lines int) {
		size += int64(must(file.WriteAt(data[:lines*lineBytes], size)))
		check(file.Sync())
	}
}

func syncedAppends() func() {
	appendLines := appender(filepath.Join(scratch(), "floor"))
	return func() { appendLines(1) }
}

// emptyProgram builds a Go program that does nothing.
func emptyProgram() string {
	program := filepath.Join(scratch(), "empty")
	check(os.WriteFile(program+".go", []byte("package main\n\nfunc main() {}\n"), 0o600))
	run(os.Environ(), "go", "build", "-o", program, program+".go")
	return program
}
