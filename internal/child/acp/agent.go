// Package acp is the backend for coding agents: a client of the Agent Client
// Protocol, version 1, on a child's stdio.
//
// One goroutine lives an agent's life from top to bottom (agent.run): start
// the child, open the conversation, do each turn, report the end. Whenever it
// waits, it handles what the agent sends, one message after another. It alone
// calls the reporters, so nothing overtakes anything, and while a reporter
// blocks the agent's pipe fills and the agent waits.
//
// What must work even then does not pass through that goroutine: a stop, an
// answer and steering go straight to the connection, and an end to the process.
package acp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/runtimehost/runtime-host/internal/child/backend"
	"github.com/runtimehost/runtime-host/internal/child/proc"
	"github.com/runtimehost/runtime-host/protocol"
)

// startLimit leaves time for an npx that downloads the agent first.
const startLimit = 5 * time.Minute

// errLost is the end of a call that the agent did not live to answer.
var errLost = errors.New("the agent is gone")

type agent struct {
	spec   backend.AgentSpec
	report backend.AgentReporter
	child  child
	conn   *conn
	// idle is true between turns, once the conversation is open.
	idle atomic.Bool

	mu    sync.Mutex
	turns chan *turn
	gone  string // why, once it has been reported

	// These are fixed before Ready.
	offers       offers
	conversation string

	// The rest belongs to run's goroutine.
	ready      bool
	turn       *turn
	settings   settings
	told       protocol.AgentInfo
	replay     replayPhase
	early      []*update // from before Ready
	earlyBytes int
	strays     []byte // the end of what stdout had beside the protocol
}

// Start starts an agent with the environment env, and opens its conversation. It does not block.
func Start(pool *proc.Pool, env []string, spec backend.AgentSpec, report backend.AgentReporter) backend.Agent {
	return startWithin(startLimit, pool, env, spec, report)
}

func startWithin(limit time.Duration, pool *proc.Pool, env []string, spec backend.AgentSpec, report backend.AgentReporter) *agent {
	ctx, cancel := context.WithCancel(context.Background())
	a := &agent{spec: spec, report: report, turns: make(chan *turn, 1)}
	a.child.grace, a.child.cancelStart = protocol.Millis(spec.Session.StopGraceMs), cancel
	go func() {
		defer cancel()
		a.conclude(a.withoutSecrets(a.run(ctx, limit, pool, env)))
	}()
	return a
}

// Prompt implements [backend.Agent].
func (a *agent) Prompt(job backend.Job, report backend.TurnReporter) backend.Work {
	t := &turn{agent: a, job: job, report: report}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.gone != "" {
		go t.finish(failure(a.gone))
	} else {
		a.idle.Store(false)
		a.turns <- t // has room, since the turn before it is done
	}
	return t
}

// End implements [backend.Agent].
func (a *agent) End() {
	const cause = "the agent was ended by the host"
	if a.idle.Load() {
		a.child.dismiss(cause)
	} else {
		a.child.terminate(cause)
	}
}

// run returns why the agent is gone, once it is.
func (a *agent) run(ctx context.Context, limit time.Duration, pool *proc.Pool, env []string) string {
	session := a.spec.Session
	process, err := a.child.start(ctx, pool, proc.Spec{Command: session.Backend.Command, Dir: session.Cwd, Env: env, Stdin: true, Grace: a.child.grace})
	if err != nil {
		return "the agent could not start: " + err.Error()
	}
	a.conn = newConn(process.Stdin, process.Stdout, func(err error) {
		if errors.Is(err, errLongLine) {
			a.child.terminate(err.Error())
		} else {
			a.child.lose(err.Error())
		}
	})

	timer := time.AfterFunc(limit, func() {
		a.child.terminate(fmt.Sprintf("the agent had not opened a conversation after %v, and was ended; "+
			"check that its command speaks the Agent Client Protocol and asks nothing on a terminal", limit))
	})
	err = a.open()
	timer.Stop()
	if err != nil && !errors.Is(err, errLost) {
		a.child.terminate(err.Error())
	} else if err == nil && !a.child.leaving() {
		a.becomeReady()
	}
	a.serve()

	a.child.lose("the agent closed its output, and was ended")
	cause, stderr := a.child.wait()
	if err != nil && !errors.Is(err, errLost) {
		return err.Error() // its stderr would only repeat that
	}
	return withLastWords(cause, stderr, a.strays)
}

func (a *agent) becomeReady() {
	a.ready, a.told = true, a.info()
	a.idle.Store(true)
	a.report.Ready(a.told)
	for _, u := range a.early {
		a.record(u)
	}
	a.early = nil
}

// serve does the turns until the agent's output ends.
func (a *agent) serve() {
	for {
		select {
		case m, ok := <-a.conn.inbox:
			if !ok {
				return
			}
			a.handle(m)
		case t := <-a.turns:
			a.turn = t
			t.outcome = t.work()
			t.close()
			// A turn that ends with its agent is done after Gone, or the next would be given to that agent.
			if t.outcome != nil && !a.child.leaving() {
				a.turn = nil
				a.idle.Store(true)
				t.finish(*t.outcome)
			}
		}
	}
}

func (a *agent) conclude(reason string) {
	a.report.Gone(reason)
	a.mu.Lock()
	a.gone = reason
	a.mu.Unlock()
	if len(a.turns) > 0 {
		a.turn = <-a.turns
	}
	if t := a.turn; t != nil && t.outcome != nil {
		t.finish(*t.outcome)
	} else if t != nil {
		t.finish(failure(reason))
	}
}

// call sends a request, and handles all that comes before its response.
func (a *agent) call(method string, params object, result any) error {
	var response *message
	a.conn.request(method, params, func(m *message) { response = m })
	return a.await(&response, result)
}

func (a *agent) await(response **message, result any) error {
	for *response == nil {
		m, ok := <-a.conn.inbox
		if !ok {
			return errLost
		}
		a.handle(m)
	}
	if refusal := (*response).Error; refusal != nil {
		return refusal
	}
	decode((*response).Result, result)
	return nil
}

func (a *agent) handle(m *message) {
	switch {
	case m.stray != nil:
		a.keepStray(m.stray)
	case m.Method == "":
		a.conn.settle(m)
	case m.Method == "session/update":
		a.update(m)
	case m.Method == "$/cancel_request" && a.turn != nil:
		a.turn.withdraw(m.Params.RequestID)
	case m.ID == nil: // a notification of some extension
	case m.Method != "session/request_permission":
		a.conn.refuse(m.ID, codeMethodNotFound, "Method not found")
	case a.turn == nil:
		a.conn.respond(m.ID, permissionOutcome(""))
	default:
		a.turn.ask(m)
	}
}

// keepStray saves a line for the day that the agent fails. One that was meant
// as a message, but is malformed or too deep to parse, goes into the ledger.
func (a *agent) keepStray(line []byte) {
	if a.ready && line[0] == '{' && bytes.Contains(line, []byte(`"jsonrpc"`)) {
		a.spill(line)
		return
	}
	a.strays = append(append(a.strays, lastBytes(line)...), '\n')
	a.strays = lastBytes(a.strays)
}

func lastBytes(text []byte) []byte { return text[max(0, len(text)-wordsBytes):] }
