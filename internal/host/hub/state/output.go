package state

import (
	"fmt"
	"strconv"

	"github.com/runtimehost/runtime-host/protocol"
)

// A job with keepOutput has the output of each attempt copied into the hub's log,
// where it outlasts the worker. The last part is in the report. Those before it are
// events of their own, and the dispatch counts them, so a new host goes on from there.

// Kept is a part of an attempt's output.
type Kept struct {
	Chunks []protocol.OutputChunk `json:"chunks,omitzero"`
	Capped bool                   `json:"capped,omitzero"`
	// Reason is in the last part of an attempt that failed.
	Reason string `json:"reason,omitzero"`
}

func partKey(dispatchID string, n int) string { return nth("part "+dispatchID, int64(n)) }
func endKey(jobID string, n int) string       { return nth("end "+jobID, int64(n)) }

// KeepsOutput reports whether the job of an open dispatch keeps its output.
func (s *State) KeepsOutput(d Dispatch) bool { return s.Jobs[s.Tasks[d.TaskID].JobID].KeepOutput }

// keep makes a report the next in its job's output, if the job keeps that.
func (e *Event) keep(last Kept) {
	if e.Job.KeepOutput {
		e.Job.Ends++
		e.Kept = &last
	}
}

// KeepPart records output that the worker's ledger has from one seq to another,
// unless the dispatch is settled or has that part.
func (s *Step) KeepPart(dispatchID string, afterSeq, throughSeq int64, part Kept) *Event {
	d, open := s.Dispatches[dispatchID]
	if !open || d.KeptSeq != afterSeq {
		return nil
	}
	job := s.Jobs[s.Tasks[d.TaskID].JobID]
	d.Parts, d.KeptSeq, d.Capped = d.Parts+1, throughSeq, d.Capped || part.Capped
	return &Event{Type: OutputKept, Job: &job, Dispatch: &d, Kept: &part}
}

// OutputCursor counts the attempts that have been read, and the parts of the next.
type OutputCursor struct{ Ends, Parts int }

// outputEnd stands for however many attempts a job has.
var outputEnd = OutputCursor{Ends: -1}

func (c OutputCursor) String() string { return strconv.Itoa(c.Ends) + "." + strconv.Itoa(c.Parts) }

// ParseOutputCursor reads a cursor. An empty one is the start.
func ParseOutputCursor(text string) (c OutputCursor, err error) {
	if text == protocol.JobOutputEnd {
		return outputEnd, nil
	}
	if _, _ = fmt.Sscanf(text, "%d.%d", &c.Ends, &c.Parts); text != "" && (c.String() != text || c.Ends < 0 || c.Parts < 0) {
		return c, errCursor()
	}
	return c, nil
}

func errCursor() error {
	return protocol.Errorf(protocol.ErrInvalidRequest, "cursor is not one that job.output gave for this job; leave it out to read from the start")
}

// OutputWaits reports whether a job is at work, and has nothing after a cursor.
func (v *View) OutputWaits(jobID string, at OutputCursor) bool {
	job, err := v.job(jobID)
	return err == nil && job.KeepOutput && (job.Ends == at.Ends || at == outputEnd) && !job.over()
}

func (j Job) over() bool { return j.Status() != protocol.JobActive && j.Counts.Dispatched == 0 }

// Output is job.output.
func (v *View) Output(jobID string, at OutputCursor) (page protocol.JobOutputResult, err error) {
	history, err := v.history(jobKey(jobID), "job", jobID, jobHint)
	if err != nil {
		return page, err
	}
	job, err := v.job(jobID)
	switch {
	case err != nil:
		return page, err
	case !job.KeepOutput:
		return page, protocol.Errorf(protocol.ErrOperationConflict, "the job %s was created without keepOutput; its reports have the end of each task's output, and its workers' ledgers all of it", jobID)
	case at.Ends > job.Ends:
		return page, errCursor()
	case at == outputEnd:
		at.Ends = job.Ends
	}
	for size := 0; at.Ends < job.Ends && len(page.Parts) < pageItems && size < pageBytes; {
		v.pause()
		var part protocol.OutputPart
		if part, at, err = v.partAt(jobID, at); err != nil {
			return page, err
		}
		for _, chunk := range part.Chunks {
			size += idBytes + len(chunk.Text) + len(chunk.Base64)
		}
		page.Parts = append(page.Parts, part)
	}
	page.Job, page.Cursor, page.Done = job.shown(history[0]), at.String(), at.Ends == job.Ends && job.over()
	return page, nil
}

func (v *View) partAt(jobID string, at OutputCursor) (part protocol.OutputPart, next OutputCursor, err error) {
	found, err := v.Find(endKey(jobID, at.Ends+1))
	if err == nil && len(found) > 0 && at.Parts < found[0].Dispatch.Parts {
		found, err = v.Find(partKey(found[0].Dispatch.DispatchID, at.Parts+1))
	}
	if err != nil {
		return part, at, err
	} else if len(found) == 0 {
		return part, at, errPruned("job", jobID)
	}
	e, d := found[0], found[0].Dispatch
	part = protocol.OutputPart{TaskID: d.TaskID, DispatchID: d.DispatchID, Chunks: e.Kept.Chunks}
	if e.Type == OutputKept {
		return part, OutputCursor{at.Ends, at.Parts + 1}, nil
	}
	part.End = &protocol.AttemptEnd{Title: e.Task.Title, Outcome: protocol.TaskOutcome(d.Status), Reason: e.Kept.Reason, Capped: d.Capped || e.Kept.Capped}
	return part, OutputCursor{Ends: at.Ends + 1}, nil
}
