package ledgercmd

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/front/cli/internal/format"
	"github.com/runtimehost/runtime-host/internal/offline/ledger"
)

const (
	progressDelay    = time.Second // short work shows none
	progressInterval = 200 * time.Millisecond
	progressStride   = 256 << 10 // bytes between two looks at the clock
)

// readProgress shows on a terminal how much of the logs has been read. Results
// are written through it, so that the two never share a line.
type readProgress struct {
	screen      io.Writer // nil if nobody watches
	results     io.Writer
	shared      bool // the results are on the screen too
	logs        []ledger.Log
	total, done int64
	looked      int64
	next        time.Time
	shown       bool
	midLine     bool
}

func newReadProgress(stderr, stdout *os.File) *readProgress {
	p := &readProgress{results: stdout, shared: app.IsTerminal(stdout), next: time.Now().Add(progressDelay)}
	// At the other end of a pipe there may be a pager, which owns the screen.
	info, err := stdout.Stat()
	if app.IsTerminal(stderr) && os.Getenv("TERM") != "dumb" && err == nil && info.Mode()&os.ModeNamedPipe == 0 {
		p.screen = stderr
	}
	return p
}

func (p *readProgress) expect(logs []ledger.Log) { p.logs, p.total, p.done, p.looked = logs, 0, 0, 0 }

func (p *readProgress) advance(bytes int64) {
	if p.done += bytes; p.screen == nil || p.done-p.looked < progressStride {
		return
	}
	p.looked = p.done
	now := time.Now()
	if now.Before(p.next) || p.midLine {
		return
	}
	for _, log := range p.logs {
		p.total += log.Size()
	}
	p.logs, p.total = nil, max(p.total, p.done)
	p.next, p.shown = now.Add(progressInterval), true
	fmt.Fprintf(p.screen, "\rreading: %d%% of %s\x1b[K", 100*p.done/p.total, format.Size(p.total))
}

func (p *readProgress) erase() {
	if p.shown {
		fmt.Fprint(p.screen, "\r\x1b[K")
		p.shown = false
	}
}

func (p *readProgress) Write(data []byte) (int, error) {
	if p.shared && len(data) > 0 {
		p.erase()
		p.next, p.midLine = time.Now().Add(progressDelay), data[len(data)-1] != '\n'
	}
	return p.results.Write(data)
}
