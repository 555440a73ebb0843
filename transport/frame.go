// Package transport carries frames over any stream, and connects a user's
// processes by Unix sockets. It knows nothing of what a frame says.
//
//	+----------------------+----------------+
//	| length, 4 bytes, BE  | that many bytes|
//	+----------------------+----------------+
package transport

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
)

// HeaderSize is the size of the length that precedes a frame's body.
const HeaderSize = 4

// ErrLength marks a frame that is empty or past the limit. The stream can't be read further.
var ErrLength = errors.New("bad frame length")

// BodySize reads a header, and checks it against the limit.
func BodySize(header []byte, limit int) (int, error) {
	size := int64(binary.BigEndian.Uint32(header))
	if size == 0 || size > int64(limit) {
		return 0, fmt.Errorf("%w: %d bytes, and a frame has 1 to %d", ErrLength, size, limit)
	}
	return int(size), nil
}

// PutHeader fills the first [HeaderSize] bytes of frame with the length of the rest.
func PutHeader(frame []byte) {
	binary.BigEndian.PutUint32(frame, uint32(len(frame)-HeaderSize))
}

// WriteFrame sends body as one frame, in one write.
func WriteFrame(w io.Writer, body []byte) error {
	if len(body) == 0 || int64(len(body)) > math.MaxUint32 {
		return fmt.Errorf("%w: %d bytes", ErrLength, len(body))
	}
	frame := append(make([]byte, HeaderSize, HeaderSize+len(body)), body...)
	PutHeader(frame)
	_, err := w.Write(frame)
	return err
}

// Reader reads frames from a stream. It reads ahead, so it must be the stream's only reader.
type Reader struct {
	in    *bufio.Reader
	limit int
}

// NewReader reads frames whose bodies have at most limit bytes.
func NewReader(r io.Reader, limit int) *Reader {
	return &Reader{bufio.NewReaderSize(r, 32<<10), limit}
}

// Next returns the next frame's body, which the caller may keep. The error is
// io.EOF between frames and io.ErrUnexpectedEOF inside one.
func (r *Reader) Next() ([]byte, error) {
	header, err := r.in.Peek(HeaderSize)
	if err != nil {
		if len(header) > 0 {
			err = cutShort(err)
		}
		return nil, err
	}
	size, err := BodySize(header, r.limit)
	if err != nil {
		// What a shell or a banner printed is the usual cause, so show it.
		start, _ := r.in.Peek(min(r.in.Buffered(), 60))
		return nil, fmt.Errorf("%w; the stream reads %q", err, start)
	}
	_, _ = r.in.Discard(HeaderSize)
	body := make([]byte, size)
	if _, err := io.ReadFull(r.in, body); err != nil {
		return nil, cutShort(err)
	}
	return body, nil
}

func cutShort(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}
