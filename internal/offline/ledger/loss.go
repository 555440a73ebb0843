package ledger

import (
	"bufio"
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/runtimehost/runtime-host/protocol"
	"github.com/runtimehost/runtime-host/storage"
)

const (
	// lossExamples bounds the messages that a Loss lists.
	lossExamples = 10
	// lossLineBytes is above any line that holds one message.
	lossLineBytes = 8 << 20
)

// Loss is what lies past damage, as far as it can still be made out. What a
// missing file held is not counted.
type Loss struct {
	Lines, Bytes int64
	// Illegible counts the lines that are no event now, and may have been any.
	Illegible int
	// Turns and Messages count those that were admitted, or first recorded, past the damage.
	Turns, Messages int
	// Examples are the first of the lost messages.
	Examples []protocol.Content
	// Until is the time of the last legible event other than output.
	Until time.Time
}

func (l Log) lossFrom(at storage.Position) (loss Loss, err error) {
	for _, name := range l.segmentsFrom(at.Segment) {
		offset := int64(0)
		if name == at.File() {
			offset = at.Offset
		}
		if err := loss.addFile(&l, name, offset); err != nil {
			return loss, err
		}
	}
	return loss, nil
}

func (loss *Loss) addFile(l *Log, name string, offset int64) error {
	file, err := os.Open(filepath.Join(l.dir().Path, name))
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := file.Seek(offset, io.SeekStart); err != nil {
		return err
	}
	for reader := bufio.NewReaderSize(file, lossLineBytes); ; {
		data, err := reader.ReadSlice('\n')
		loss.Bytes += int64(len(data))
		if l.root.OnRead != nil {
			l.root.OnRead(int64(len(data)))
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		if len(data) > 0 {
			loss.addLine(Line{storage.Record{JSON: data}, l})
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (loss *Loss) addLine(line Line) {
	if loss.Lines++; line.Is("output") || line.log.IsHub() {
		return
	}
	e, err := line.Event()
	if _, unknown := e.Body.(*protocol.RawEvent); unknown || err != nil {
		loss.Illegible++
		return
	}
	loss.Until = e.At
	switch b := e.Body.(type) {
	case *protocol.MessageQueued:
		loss.addMessage(b.Content)
	case *protocol.TurnAdmitted:
		if loss.Turns++; e.QueueRevision == 0 && len(b.SourceMessages) > 0 {
			loss.addMessage(b.SourceMessages[0].Content)
		}
	}
}

func (loss *Loss) addMessage(content protocol.Content) {
	if loss.Messages++; len(loss.Examples) < lossExamples {
		loss.Examples = append(loss.Examples, content)
	}
}
