package storage

import "fmt"

// Batch collects the lines that share one write and one sync.
type Batch struct {
	buf   []byte
	lines []batchLine
}

type batchLine struct {
	seq int64
	end int
	sum uint32
}

// Add takes one line from encode, which appends a JSON object that has no
// newline and whose first field is its seq.
func (b *Batch) Add(encode func(dst []byte) ([]byte, error)) error {
	start := len(b.buf)
	buf, err := encode(b.buf)
	if err != nil {
		return err
	}
	seq, ok := seqOf(buf[start:])
	if !ok || buf[len(buf)-1] != '}' || len(buf)-start > maxLineBytes-sumLength {
		return fmt.Errorf("a line must be a JSON object that starts with its seq, has other fields, and is shorter than %d MiB", maxLineBytes>>20)
	}
	buf = buf[:len(buf)-1]
	sum := checksum(buf[start:])
	b.buf = append(appendSum(buf, sum), '\n')
	b.lines = append(b.lines, batchLine{seq, len(b.buf), sum})
	return nil
}

// Size is the number of bytes that the batch will add to a log.
func (b *Batch) Size() int { return len(b.buf) }

// Reset empties the batch, and keeps its memory.
func (b *Batch) Reset() { b.buf, b.lines = b.buf[:0], b.lines[:0] }

// Records describes the lines, given where Commit put the first. Their JSON is
// a copy if withJSON is set, and else nil.
func (b *Batch) Records(first Position, withJSON bool) []Record {
	records, start := make([]Record, len(b.lines)), 0
	for i, line := range b.lines {
		records[i] = Record{
			Position: Position{line.seq, first.Segment, first.Offset + int64(start)},
			Next:     Position{line.seq + 1, first.Segment, first.Offset + int64(line.end)},
			Sum:      line.sum,
		}
		if withJSON {
			end := line.end - sumLength - 1
			records[i].JSON = append(append(make([]byte, 0, end-start+1), b.buf[start:end]...), '}')
		}
		start = line.end
	}
	return records
}
