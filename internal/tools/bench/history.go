package main

import (
	"bufio"
	"fmt"
	"os/exec"
	"syscall"

	"github.com/runtimehost/runtime-host/protocol"
)

// pastSession is a root whose one session has had so many turns, and its host.
type pastSession struct {
	*host
	id    string
	turns int
	// oldest is the first turn's id, as people see it.
	oldest string
}

func newPastSession(turns int) *pastSession {
	root := scratch()
	startTime(root)
	s := &pastSession{id: writeSession(root, turns), turns: turns}
	s.host = serve(root)
	for _, event := range call(s.wire, protocol.OpSessionEvents, protocol.SessionEventsInput{SessionID: s.id, Limit: 5}).Events {
		if admitted, ok := event.Body.(*protocol.TurnAdmitted); ok && s.oldest == "" {
			s.oldest = admitted.TurnID[:8]
		}
	}
	return s
}

func (s *pastSession) latestPage() float64 {
	return medianOf(5, func() { call(s.wire, protocol.OpConversationRead, protocol.ConversationReadInput{SessionID: s.id}) })
}

// byOldID names no session, so the command has that to find too.
func (s *pastSession) byOldID(command string) side {
	return func() float64 {
		return timed(func() { run(plainEnv(s.root), *binary, command, s.oldest, "--root", s.root) })
	}
}

// listAll times `turns -n all` until it has printed so many lines, and then ends it.
func (s *pastSession) listAll(lines int) float64 {
	p := process{exec.Command(*binary, "turns", "-n", "all", "-s", s.id, "--root", s.root)}
	p.Env = plainEnv(s.root)
	out := bufio.NewReader(must(p.StdoutPipe()))
	defer p.end(syscall.SIGKILL)
	return timed(func() {
		check(p.Start())
		for range lines {
			must(out.ReadString('\n'))
		}
	})
}

func (s *pastSession) firstLine() float64 { return s.listAll(1) }

func (s *pastSession) thousandLines() float64 { return s.listAll(1+s.turns) / float64(s.turns) * 1000 }

// longHistory measures what must not grow with a session's past. Its rows share their roots, which are slow to make.
func longHistory() {
	long, short, tiny := newPastSession(200_000), newPastSession(20_000), newPastSession(100)
	syscall.Sync()
	got := interleave(*rounds*3, long.latestPage, tiny.latestPage)
	row("the latest page of a conversation of 200,000 turns", "100 turns", got[0], got[1], millis, atMost(2, "×"))

	byOldID := func(where string) {
		for _, command := range []string{"wait", "logs"} {
			got := interleave(*rounds*3, long.byOldID(command), short.byOldID(command))
			row(fmt.Sprintf("`%s` with an old 8-character id at 200,000 turns%s", command, where), "20,000 turns", got[0], got[1], millis, atMost(2, "×"))
		}
	}
	byOldID("")

	got = interleave(*rounds*3, long.firstLine, short.firstLine)
	row("`turns -n all` at 200,000 turns, to its first line", "20,000 turns", got[0], got[1], millis, atMost(2, "×"))
	got = interleave(1, long.thousandLines, short.thousandLines)
	row("the same to its end, for each 1,000 turns", "20,000 turns", got[0], got[1], millis, atMost(1.5, "×"))

	long.end(syscall.SIGTERM)
	short.end(syscall.SIGTERM)
	byOldID(", with no host")
}
