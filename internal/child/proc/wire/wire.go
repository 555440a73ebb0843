// Package wire is the protocol between a host and a spooling keeper, and the files in that
// keeper's directory. A keeper of one release meets a host of the next, so all of it is a
// released format: docs/reference/keeper.md describes it, and a change must keep to that page's rules.
//
//	frame: length of the rest (4 bytes) | kind (1) | count (1) | count numbers (8 each) | data
//
// Integers are little-endian. Like the keeper, it imports nothing that needs package os.
package wire

// Version changes only if a keeper and a host could misunderstand each other.
const Version = 1

// The files in a keeper's directory, beside the spool's.
const (
	SocketFile = "socket"
	StateFile  = "state"
	NoteFile   = "note" // the hosts' own
)

// Kind says what a frame is. Both sides ignore a kind that they don't know.
type Kind byte

// What a host sends, with the numbers and data of each. Times are in milliseconds.
const (
	Adopt      Kind = 1  // version; the host's epoch. Answered by Hello
	Expire     Kind = 2  // in place of Adopt: end all, as if no host had come in time
	Input      Kind = 3  // key; bytes for the child. Answered by Taken
	CloseInput Kind = 4  // after the input before it
	End        Kind = 5  // grace
	Deadline   Kind = 6  // time from now, or -1 for none; grace
	Recorded   Kind = 7  // offsets in stdout and stderr
	Lock       Kind = 8  // take the keepers' shared lock again
	Await      Kind = 9  // the host's pid; how long its successor has. Answered by Awaiting
	Resize     Kind = 10 // columns; rows
	Look       Kind = 11 // answered by Screen
	Watch      Kind = 12 // 1 to be sent Live, 0 to stop
	Mark       Kind = 13 // a key to remember, with no input
)

// What a keeper sends.
const (
	Hello    Kind = 64 // version; the keys of the input so far
	Wrote    Kind = 65 // the spool has grown
	Taken    Kind = 66 // 1 if the input was written to the child, now or before
	Exited   Kind = 67 // wait status; descendants remain
	Awaiting Kind = 68
	Screen   Kind = 69 // columns; rows; length of the text; the text, then what draws the screen
	Live     Kind = 70 // output for a terminal that shows the last Screen
)

// MaxFrame bounds a frame, which may hold a prompt with its images.
const MaxFrame = 256 << 20

// Frame is one message.
type Frame struct {
	Kind    Kind
	numbers []byte
	// Data is part of the buffer that the frame was parsed from.
	Data []byte
}

// Number returns one of the frame's numbers, or 0 if it has fewer.
func (f Frame) Number(i int) int64 {
	if len(f.numbers) < 8*(i+1) {
		return 0
	}
	return int64(Uint(f.numbers[8*i:][:8]))
}

// Append appends a frame.
func Append(dst []byte, kind Kind, data []byte, numbers ...int64) []byte {
	dst = append(AppendUint(dst, uint64(2+8*len(numbers)+len(data)), 4), byte(kind), byte(len(numbers)))
	for _, n := range numbers {
		dst = AppendUint(dst, uint64(n), 8)
	}
	return append(dst, data...)
}

// Parse returns the frame at the start of buf and its size: 0 if it is not yet whole, and -1 if buf holds no frame.
func Parse(buf []byte) (f Frame, size int) {
	if len(buf) < 6 {
		return f, 0
	}
	size, data := 4+int(Uint(buf[:4])), 6+8*int(buf[5])
	switch {
	case size < data || size > MaxFrame:
		return f, -1
	case size > len(buf):
		return f, 0
	}
	return Frame{Kind(buf[4]), buf[6:data], buf[data:size]}, size
}

// AppendUint appends an integer's lowest bytes. Package encoding/binary needs reflect.
func AppendUint(dst []byte, n uint64, bytes int) []byte {
	for i := range bytes {
		dst = append(dst, byte(n>>(8*i)))
	}
	return dst
}

// Uint reads what [AppendUint] wrote.
func Uint(bytes []byte) (n uint64) {
	for i, b := range bytes {
		n |= uint64(b) << (8 * i)
	}
	return n
}
