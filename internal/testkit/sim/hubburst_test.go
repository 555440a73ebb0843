package sim

import (
	"testing"

	"github.com/runtimehost/runtime-host/protocol"
)

// Otherwise channels and jobs with a reader in common would wait for one another.
func TestABurstOfCardsForOneReaderSharesItsSyncs(t *testing.T) {
	const mails = 200
	w := newWorld(t, 1)
	w.calm, w.segmentBytes, w.checkpointEvents = true, 1<<20, 10*mails
	office := newHubWorkload(w).(*hubWorkload)
	w.workloads = []workload{w.sessions, office}
	w.boot(-1)
	reader, err := w.host.registry.Create(&protocol.SessionCreateInput{Backend: &protocol.Backend{Kind: protocol.BackendExec, Command: []string{"agent"}}})
	if err != nil {
		t.Fatal(err)
	}
	before, answered := 0, 0
	for n := range mails {
		in := &protocol.MailSendInput{MailID: w.newID(), From: reader.SessionID, To: reader.SessionID}
		office.hub.Send(in, func(_ protocol.MailSendResult, err error) {
			if answered++; err != nil {
				t.Errorf("mail %d: %v", n, err)
			}
		})
		before = w.disk.Steps
	}
	w.until("every answer", func() bool { return answered == mails })
	if steps := w.disk.Steps - before; steps >= mails {
		t.Errorf("%d mails took %d steps of I/O", mails, steps)
	}
}
