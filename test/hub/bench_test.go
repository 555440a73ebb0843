package hub

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/runtimehost/runtime-host/protocol"
)

// BenchmarkHistory compares a root that has 100,000 acknowledged mails with one
// that has 1,000. The two take turns, so that a busy machine slows both alike,
// and each figure is a ratio of medians.
//
//	go test ./test/hub -run '^$' -bench History -benchtime 50x
func BenchmarkHistory(b *testing.B) {
	roots := []*rig{withHistory(b, 1000), withHistory(b, 100_000)}
	times := map[string]*[2][]time.Duration{"start": {}, "send": {}, "check": {}}
	for b.Loop() {
		for i, r := range roots {
			timed := func(what string, step func()) {
				began := time.Now()
				step()
				times[what][i] = append(times[what][i], time.Since(began))
			}
			r.Stop()
			timed("start", func() { // until the hub's first answer
				r.again()
				r.unread("bo")
			})
			ack := protocol.MailAckInput{Agent: "bo"}
			for range 10 {
				timed("send", func() { ack.MailIDs = append(ack.MailIDs, r.send("ann", "bo", "hello")) })
			}
			for range 10 {
				timed("check", func() { equal(b, "unread", len(r.unread("bo")), 10) })
			}
			do(r, protocol.OpMailAck, ack)
		}
	}
	for what, both := range times {
		small, large := median(both[0]), median(both[1])
		b.ReportMetric(float64(large.Microseconds()), what+"-µs")
		b.ReportMetric(float64(large)/float64(small), what+"-ratio")
	}
}

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[len(times)/2]
}

func withHistory(b *testing.B, mails int) *rig {
	r := start(b)
	r.person("ann")
	r.person("bo")
	const round = 500
	for sent := 0; sent < mails; sent += round {
		ack := protocol.MailAckInput{Agent: "bo"}
		var requests []int64
		for n := range round {
			in := protocol.MailSendInput{Origin: r.wire.Origin(), MailID: fmt.Sprint("m", sent+n), From: "ann", To: "bo", Body: "hello"}
			ack.MailIDs, requests = append(ack.MailIDs, in.MailID), append(requests, r.wire.Request("mail.send", in))
		}
		for _, id := range requests {
			equal(b, "error", r.wire.Await(id, nil), nil)
		}
		do(r, protocol.OpMailAck, ack)
	}
	return r
}
