package report

import (
	"cmp"
	"fmt"

	hubstate "github.com/runtimehost/runtime-host/internal/host/hub/state"
	"github.com/runtimehost/runtime-host/internal/offline/ledger"
	"github.com/runtimehost/runtime-host/internal/termtext"
)

// mail is one reader's copy of a mail, a post or a task's report. From and To are session ids.
type mail struct {
	ID      string  `json:"id"`
	At      instant `json:"at"`
	From    string  `json:"from"`
	To      string  `json:"to"`
	Subject string  `json:"subject,omitzero"`
	Body    string  `json:"body"`
	Where   string  `json:"where"`
}

// addMail keeps the mail from or to any of the logs.
func (r *Report) addMail(hub ledger.Log, logs []ledger.Log) {
	shown := map[string]bool{}
	for _, log := range logs {
		shown[log.Session.SessionID] = !log.IsHub()
	}
	r.hub = hub.SurveyHub(func(line ledger.Line, e *hubstate.Event) {
		at := instantOf(e.At)
		r.seen(e.HostEpoch, at)
		for _, c := range e.Mails {
			if shown[e.From] || shown[c.Reader] {
				from := cmp.Or(c.From, e.From)
				r.Senders[from] = termtext.Line(cmp.Or(c.FromName, e.FromName))
				r.Mail = newest(append(r.Mail, &mail{
					ID: c.MailID, At: at, From: from, To: c.Reader, Subject: safeStart(subjectOf(e), leastText), Body: safeStart(e.Text, mostText),
					Where: fmt.Sprintf("%s:%d", hub.File(line.Position), line.Line()),
				}))
			}
		}
	})
	r.addFault(hub, r.hub.Err)
}

func subjectOf(e *hubstate.Event) string {
	if e.Type == hubstate.TaskReported && e.Subject == "" {
		return fmt.Sprintf("task %s: %s", e.Dispatch.Status, e.Task.Title)
	}
	return e.Subject
}
