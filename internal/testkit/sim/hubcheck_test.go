package sim

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/runtimehost/runtime-host/protocol"
)

// specPrefix starts the text of every spec. The rest tells the tasks apart.
const specPrefix = "do "

// hubLine is what the checks read of the hub's log. They share no code with its state machine.
type hubLine struct {
	Type, Text, Operation, Agent, HostEpoch string
	Workers, Temporary                      []string
	Job                                     struct {
		JobID, Coordinator string
		MaxAttempts        int
		KeepOutput         bool
	}
	Mutation *protocol.Mutation
	Mails    []struct{ MailID, Reader string }
	Task     struct {
		TaskID    string
		DependsOn []string
	}
	Dispatch struct {
		DispatchID, Worker, Status, Spec string
		Cancelled, Abandoned             bool
		ExpiresAt                        time.Time
	}
	At      time.Time
	ByHost  bool
	IDs     []string
	Retired map[string]string
}

// hubLog reads the log that the next host would, which is none in a new root.
func (p *hubWorkload) hubLog() (log []hubLine) {
	for _, dir := range []string{path.Join(root, "hub"), path.Join(root, "hub.old")} {
		if _, err := p.w.disk.Inspect().List(dir); err != nil {
			continue
		}
		for _, text := range p.w.lines(dir) {
			var line hubLine
			if err := json.Unmarshal([]byte(text), &line); err != nil {
				p.w.failf("%s: %v", text, err)
			}
			log = append(log, line)
		}
		break
	}
	return log
}

// arrivals is what the hub put in one session's ledger.
type arrivals struct {
	cards, specs map[string]int // by mail, and by text
	order        []string       // of the cards
}

func (p *hubWorkload) arrivalsAt(agent string) arrivals {
	a := arrivals{cards: map[string]int{}, specs: map[string]int{}}
	l := p.w.ledger(agent)
	if l == nil {
		return a
	}
	for _, e := range l.events {
		var message protocol.SourceMessage
		switch b := e.Body.(type) {
		case *protocol.MessageQueued:
			message.Content, message.From = b.Content, b.From
		case *protocol.TurnAdmitted:
			if e.Mutation != nil { // it was never queued
				message = b.SourceMessages[0]
			}
		}
		if message.From != nil {
			a.cards[message.From.MailID]++
			a.order = append(a.order, message.From.MailID)
		} else if strings.HasPrefix(message.Content.Text, specPrefix) {
			a.specs[message.Content.Text]++
		}
	}
	return a
}

// undisturbed reports whether an agent has been able to take all that it was sent.
func (p *hubWorkload) undisturbed(agent string) bool {
	return !p.killed[agent] && !p.w.sessions.removing[agent]
}

func (p *hubWorkload) getsCards(agent string) bool {
	return p.undisturbed(agent) && (p.kinds[agent] == protocol.BackendExec || p.kinds[agent] == protocol.BackendACP)
}

func (p *hubWorkload) check(at checkTime) {
	log := p.hubLog()
	p.checkIDs(log)
	p.checkReports(log, at)
	p.checkPools(log, at)
	for _, agent := range p.agents {
		arrived := p.arrivalsAt(agent)
		p.checkCards(log, agent, arrived, at)
		p.checkSpecs(log, agent, arrived, at)
		if at == afterAllWork && !p.w.sessions.removing[agent] {
			p.checkUnread(log, agent)
		}
	}
}

// checkIDs is "once" and "disk first", whatever has been pruned.
func (p *hubWorkload) checkIDs(log []hubLine) {
	times := map[string]int{}
	for _, line := range log {
		if line.Mutation != nil {
			times[line.Mutation.ID]++
		}
		for id := range line.Retired {
			times[id]++
		}
	}
	for _, r := range p.sent {
		refused := r.answer == "" && r.settled && !r.doubt
		if n := times[r.id]; n > 1 || n == 0 && r.answer != "" || n == 1 && refused {
			p.w.failf("%s %s, answered with %q, is in the hub's log %d times", r.op, r.id, r.answer, n)
		}
	}
}

func (p *hubWorkload) checkCards(log []hubLine, agent string, arrived arrivals, at checkTime) {
	var mails []string
	for _, line := range log {
		for _, mail := range line.Mails {
			if mail.Reader == agent {
				mails = append(mails, mail.MailID)
			}
		}
	}
	for _, mailID := range arrived.order {
		if arrived.cards[mailID] > 1 || !p.prunes && !slices.Contains(mails, mailID) {
			p.w.failf("%s has %d cards for the mail %s, which the hub's log has %v", agent, arrived.cards[mailID], mailID, slices.Contains(mails, mailID))
		}
	}
	announced := slices.DeleteFunc(slices.Clone(arrived.order), func(id string) bool { return !slices.Contains(mails, id) })
	switch kind := p.kinds[agent]; {
	case (kind == protocol.BackendShell || kind == protocol.BackendExternal) && len(arrived.order) > 0:
		p.w.failf("%s, a %s session, got cards", agent, kind)
	case !p.getsCards(agent):
	case !slices.Equal(announced, mails[:len(announced)]) || at == afterAllWork && len(announced) < len(mails):
		p.w.failf("%s was sent the mails\n%v\nand has cards for\n%v", agent, mails, announced)
	case at == afterAllWork:
		p.w.seen["card"] += len(announced)
	}
}

func (p *hubWorkload) checkSpecs(log []hubLine, agent string, arrived arrivals, at checkTime) {
	texts, dispatched, cancelled := map[string]string{}, map[string]int{}, map[string]int{}
	for _, line := range log {
		switch {
		case line.Type == "task_created":
			texts[line.Task.TaskID], dispatched[line.Text] = line.Text, 0
		case line.Type == "task_dispatched" && line.Dispatch.Worker == agent && p.kinds[agent] != protocol.BackendExternal:
			dispatched[texts[line.Task.TaskID]]++
		case (line.Dispatch.Cancelled || line.Dispatch.Abandoned) && line.Dispatch.Worker == agent:
			cancelled[texts[line.Task.TaskID]]++ // and need not have arrived
		}
	}
	if !p.prunes {
		for text := range arrived.specs {
			dispatched[text] += 0
		}
	}
	for _, text := range slices.Sorted(maps.Keys(dispatched)) {
		if got, want := arrived.specs[text], dispatched[text]; got > want || got < want-cancelled[text] && at == afterAllWork && p.undisturbed(agent) {
			p.w.failf("%q was dispatched to %s %d times, and is in its ledger %d times", text, agent, want, got)
		} else if at == afterAllWork {
			p.w.seen["spec"] += got
		}
	}
}

func (p *hubWorkload) checkReports(log []hubLine, at checkTime) {
	w, reports := p.w, map[string]int{}
	for _, line := range log {
		if line.Type != "task_reported" {
			continue
		}
		if reports[line.Dispatch.DispatchID]++; line.ByHost && at == afterAllWork {
			w.seen["report by the host: "+line.Dispatch.Status]++
		}
		if strings.Contains(line.Text, "removed") && !w.sessions.removing[line.Dispatch.Worker] || strings.Contains(line.Text, "not in the worker's ledger") {
			w.failf("the dispatch %s was reported with: %s", line.Dispatch.DispatchID, line.Text)
		}
	}
	for _, line := range log {
		if d := line.Dispatch; line.Type == "task_dispatched" {
			due := at == afterAllWork && (p.kinds[d.Worker] != protocol.BackendExternal || w.sessions.removed[d.Worker])
			if due && d.Spec != "" && p.isPaused(d.Worker) {
				due = !p.fateOf(d.Worker, d.Spec).live
			}
			due = due || at == afterAllWork && !d.ExpiresAt.IsZero() && d.ExpiresAt.Before(w.now.Add(-time.Minute))
			if n := reports[d.DispatchID]; n > 1 || n == 0 && due {
				w.failf("the dispatch %s to %s has %d reports", d.DispatchID, d.Worker, n)
			}
		}
	}
}

// checkUnread compares the host, which started from caches, with the whole log.
func (p *hubWorkload) checkUnread(log []hubLine, agent string) {
	var want, got []string
	for _, line := range log {
		for _, mail := range line.Mails {
			if mail.Reader == agent {
				want = append(want, mail.MailID)
			}
		}
		if line.Type == "mail_acked" && line.Agent == agent {
			want = slices.DeleteFunc(want, func(id string) bool { return slices.Contains(line.IDs, id) })
		}
	}
	p.hub.Check(&protocol.MailCheckInput{Agent: agent}, func(read func() (protocol.MailCheckResult, error)) {
		unread, err := read()
		if err != nil {
			p.w.failf("checking the mail of %s: %v", agent, err)
		}
		for _, mail := range unread.Messages {
			got = append(got, mail.MailID)
		}
	})
	if want = want[:min(len(want), protocol.MaxCheckedMail)]; !slices.Equal(got, want) {
		p.w.failf("%s is shown the mails\n%v\nand the log leaves\n%v", agent, got, want)
	}
}
