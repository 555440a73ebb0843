package relay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"sync"
	"time"

	"github.com/runtimehost/runtime-host/client"
	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/internal/utf8cut"
)

// Log tells the operator what changes, and what is wrong.
type Log struct {
	out *log.Logger

	mu    sync.Mutex
	since time.Time
	said  map[string]bool
}

// NewLog returns a log that writes lines with their times.
func NewLog(w io.Writer) *Log { return &Log{out: log.New(w, "", log.LstdFlags)} }

func line(format string, args ...any) string {
	return termtext.Line(utf8cut.Head(fmt.Sprintf(format, args...), 1000))
}

// Notef logs a change.
func (l *Log) Notef(format string, args ...any) { l.out.Print(line(format, args...)) }

// Warnf logs a trouble, but about once a minute however often it is met.
func (l *Log) Warnf(format string, args ...any) {
	text := line(format, args...)
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(l.since) > time.Minute {
		l.since, l.said = time.Now(), map[string]bool{}
	}
	if !l.said[text] {
		l.said[text] = true
		l.out.Print(text)
	}
}

// trouble logs an error of something that will be tried again. That there is no host is for keepInTouch to say.
func (r *relay) trouble(ctx context.Context, doing string, err error) {
	if err != nil && ctx.Err() == nil && !errors.Is(err, client.ErrNoHost) {
		r.Log.Warnf("%s: %v", doing, err)
	}
}
