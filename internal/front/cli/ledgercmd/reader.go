package ledgercmd

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/offline/ledger"
	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/storage"
)

// rootReader reads a root's files for a command, and buffers what the command prints.
type rootReader struct {
	*app.App
	root     *ledger.Root
	out      *bufio.Writer // it remembers its first error, for flush to return
	progress *readProgress
	onScreen bool
}

// readRoot runs a command on the root's files. What it has printed goes out before its error.
func readRoot(a *app.App, run func(*rootReader) error) error {
	path, err := a.RootDir()
	if err != nil {
		return err
	}
	root, err := ledger.Open(path)
	if err != nil {
		return err
	}
	r := &rootReader{App: a, root: root, progress: newReadProgress(a.Stderr, a.Stdout), onScreen: app.IsTerminal(a.Stdout)}
	r.out = bufio.NewWriterSize(r.progress, 64<<10)
	root.OnRead = r.progress.advance
	// Reading keeps little and discards much. This ballast is never touched, and makes collections rarer.
	ballast := make([]byte, 8<<20)
	err = run(r)
	runtime.KeepAlive(ballast)
	if damage, ok := errors.AsType[*storage.Damage](err); ok {
		err = fmt.Errorf("the ledger is damaged at %w; '%s' shows what a repair would lose", damage, a.CommandLine("ledger", "repair"))
	}
	if flushErr := r.flush(); err == nil {
		err = flushErr
	}
	return err
}

func (r *rootReader) flush() error {
	r.progress.erase()
	return r.out.Flush()
}

// line prints one safe line.
func (r *rootReader) line(format string, args ...any) error {
	_, _ = r.out.WriteString(termtext.Line(fmt.Sprintf(format, args...)))
	return r.out.WriteByte('\n')
}

// jsonLine prints JSON as it is, but for the few characters that JSON allows and a screen obeys.
func (r *rootReader) jsonLine(data []byte) error {
	r.jsonPart(data)
	return r.out.WriteByte('\n')
}

func (r *rootReader) jsonPart(data []byte) {
	if r.onScreen {
		_, _ = r.out.WriteString(termtext.Line(string(bytes.ReplaceAll(data, []byte("\x7f"), []byte(`\u007f`)))))
	} else {
		_, _ = r.out.Write(data)
	}
}

// noteTorn says why a ledger may look one line short. Beside a live host that line is merely being written.
func (r *rootReader) noteTorn(log ledger.Log, end ledger.End) {
	if end.Torn > 0 && !r.root.Live {
		_ = r.flush()
		r.Notef("%s", tornRemark(log, end))
	}
}

func tornRemark(log ledger.Log, end ledger.End) string {
	return fmt.Sprintf("%s:%d: a torn last line of %s, never acknowledged; the next host saves it aside",
		log.File(end.Position), end.Line(), termtext.Count(end.Torn, "byte"))
}

// compactJSON is for values that can't fail to encode.
func compactJSON(value any) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return bytes.TrimSuffix(text.Bytes(), []byte("\n"))
}
