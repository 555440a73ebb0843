package main

import (
	"bufio"
	"fmt"
	"io"
	"os/exec"
	"syscall"

	"github.com/runtimehost/runtime-host/protocol"
)

// pastSession is a root whose one session has had so many turns, and a live host's caches.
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

// listAll times `turns -n all` to its first line and to its end.
func (s *pastSession) listAll() (first, all float64) {
	cmd := exec.Command(*binary, "turns", "-n", "all", "-s", s.id, "--root", s.root)
	cmd.Env = plainEnv(s.root)
	out := bufio.NewReader(must(cmd.StdoutPipe()))
	first = timed(func() {
		check(cmd.Start())
		must(out.ReadString('\n'))
	})
	rows := 0
	all = first + timed(func() {
		for _, err := out.ReadString('\n'); err != io.EOF; _, err = out.ReadString('\n') {
			check(err)
			rows++
		}
		check(cmd.Wait())
	})
	if rows != s.turns {
		panic(fmt.Sprintf("%d of %d turns were listed", rows, s.turns))
	}
	return first, all
}

// longHistory measures what must not grow with a session's past. Its rows share their roots, which are slow to make.
func longHistory() {
	long, short, tiny := newPastSession(200_000), newPastSession(20_000), newPastSession(100)
	syscall.Sync()
	got := interleave(*rounds*3, long.latestPage, tiny.latestPage)
	row("the latest page of a conversation of 200,000 turns", "100 turns", got[0], got[1], millis, atMost(2, "×"))

	byOldID := func(where string) {
		for _, command := range []string{"wait", "logs"} {
			got := interleave(*rounds, long.byOldID(command), short.byOldID(command))
			row(fmt.Sprintf("`%s` with an old 8-character id at 200,000 turns%s", command, where), "20,000 turns", got[0], got[1], millis, atMost(2, "×"))
		}
	}
	byOldID("")

	var first [2][]float64
	list := func(i int, s *pastSession) side {
		return func() float64 {
			firstLine, all := s.listAll()
			first[i] = append(first[i], firstLine)
			return all / float64(s.turns) * 1000
		}
	}
	got = interleave(min(*rounds, 3), list(0, long), list(1, short))
	row("`turns -n all` at 200,000 turns, to its first line", "20,000 turns", first[0], first[1], millis, atMost(2, "×"))
	row("the same to its end, for each 1,000 turns", "20,000 turns", got[0], got[1], millis, atMost(1.5, "×"))

	long.end(syscall.SIGTERM)
	short.end(syscall.SIGTERM)
	byOldID(", with no host")
}
