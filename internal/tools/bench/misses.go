package main

// misses counts the rows that have missed their targets so far.
var misses int

const performancePage = "docs/performance.md"

// bounds names, by benchmark, the section of performancePage that says what bounds it.
var bounds = map[string]string{
	"ack":         "one-acknowledgement",
	"clients":     "64-clients",
	"drain":       "draining",
	"pool":        "job-run",
	"submit":      "a-submit-as-a-process",
	"start":       "the-start",
	"output":      "output",
	"subscribers": "100-subscribers",
	"surviving":   "a-surviving-turns-output",
	"rest":        "memory-at-rest",
	"update":      "the-pause-at-an-update",
	"echo":        "a-keys-echo",
}

func explanation(benchmark string) string {
	if section, known := bounds[benchmark]; known {
		return "missed; what bounds it: " + performancePage + "#" + section
	}
	return "missed, with no known cause; if it is so again on a quiet machine, profile: make bench ARGS='-only " + benchmark + "'"
}
