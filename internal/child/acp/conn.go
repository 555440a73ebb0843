package acp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"sync"
)

const (
	// maxLineBytes is the longest message that an agent may send.
	maxLineBytes = 64 << 20
	// maxUnsentBytes bounds what waits for an agent that asks and never reads.
	maxUnsentBytes = 32 << 20
)

const methodUpdate = "session/update"

// JSON-RPC error codes.
const (
	codeLoginNeeded    = -32000
	codeMethodNotFound = -32601
	codeInvalidParams  = -32602
)

var (
	errLongLine = fmt.Errorf("the agent sent a line of more than %d MiB, which is the limit, and was ended", maxLineBytes>>20)
	errUnread   = errors.New("the agent stopped reading its input, and was ended")
)

// message is one line from the agent.
type message struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	// Params has the fields of a session/update, which is most of what an agent sends.
	Params struct {
		SessionID string          `json:"sessionId"`
		Update    json.RawMessage `json:"update"`
	} `json:"params"`
	Result json.RawMessage `json:"result"`
	Error  *rpcError       `json:"error"`

	// rawParams is set for every other method.
	rawParams json.RawMessage
	// stray is set instead for a line that is no JSON-RPC, such as a banner.
	stray []byte
}

type rpcError struct {
	Code    int             `json:"code"`
	Message string          `json:"message"`
	Data    json.RawMessage `json:"data,omitzero"`
}

type object = map[string]any

// conn is JSON-RPC 2.0, one message a line. Sending never blocks. Receiving
// reads one message ahead and no more, so a slow taker slows the agent.
type conn struct {
	// inbox is closed at the end of the agent's output.
	inbox chan *message
	// broken hears that the connection is of no more use. It must not block.
	broken func(error)
	stdin  io.Writer

	mu      sync.Mutex
	lastID  int
	pending map[string]func(*message)
	unsent  []byte
	writing bool
}

func newConn(stdin io.Writer, stdout io.Reader, broken func(error)) *conn {
	c := &conn{inbox: make(chan *message), stdin: stdin, pending: map[string]func(*message){}}
	var once sync.Once
	c.broken = func(err error) { once.Do(func() { broken(err) }) }
	go c.read(stdout)
	return c
}

func (c *conn) read(stdout io.Reader) {
	defer close(c.inbox)
	reader := bufio.NewReaderSize(stdout, 16<<10)
	for {
		line, err := readLine(reader)
		if errors.Is(err, errLongLine) {
			c.broken(err)
			_, _ = reader.WriteTo(io.Discard)
			return
		}
		if line = bytes.TrimSpace(line); len(line) > 0 {
			c.inbox <- parseMessage(line)
		}
		if err != nil {
			return
		}
	}
}

// readLine returns a line that is valid until the next read. The last may have no newline.
func readLine(reader *bufio.Reader) ([]byte, error) {
	var pieces [][]byte
	for size := 0; ; {
		piece, err := reader.ReadSlice('\n')
		switch size += len(piece); {
		case size > maxLineBytes+len("\n"):
			return nil, errLongLine
		case errors.Is(err, bufio.ErrBufferFull):
			pieces = append(pieces, bytes.Clone(piece))
		case pieces == nil:
			return piece, err
		default:
			return bytes.Join(append(pieces, piece), nil), err
		}
	}
}

// parseMessage also finds a message behind a banner that had no newline.
func parseMessage(line []byte) *message {
	for _, opening := range []string{`{`, `{"jsonrpc"`} {
		if start := bytes.Index(line, []byte(opening)); start >= 0 {
			m := new(message)
			if decode(line[start:], m) && (m.Method != "" || m.ID != nil && (m.Result != nil || m.Error != nil)) {
				if m.Method != "" && m.Method != methodUpdate {
					decode(line[start:], &struct{ Params *json.RawMessage }{&m.rawParams})
				}
				return m
			}
		}
	}
	return &message{stray: bytes.Clone(line)}
}

// decode leaves a field of an unexpected type empty, as the protocol asks of optional ones.
func decode(data []byte, into any) bool {
	err := json.Unmarshal(data, into)
	_, mistyped := errors.AsType[*json.UnmarshalTypeError](err)
	return err == nil || mistyped
}

// request sends a request. Its response goes to then, by way of settle.
func (c *conn) request(method string, params object, then func(*message)) {
	c.mu.Lock()
	c.lastID++
	id := c.lastID
	c.pending[strconv.Itoa(id)] = then
	c.mu.Unlock()
	c.send(object{"id": id, "method": method, "params": params})
}

func (c *conn) settle(response *message) {
	id := string(bytes.Trim(response.ID, `"`))
	c.mu.Lock()
	then := c.pending[id]
	delete(c.pending, id)
	c.mu.Unlock()
	if then != nil {
		then(response)
	}
}

func (c *conn) notify(method string, params object) {
	c.send(object{"method": method, "params": params})
}

func (c *conn) respond(id json.RawMessage, result object) { c.send(object{"id": id, "result": result}) }

func (c *conn) refuse(id json.RawMessage, code int, why string) {
	c.send(object{"id": id, "error": rpcError{Code: code, Message: why}})
}

func (c *conn) send(fields object) {
	fields["jsonrpc"] = "2.0"
	line, _ := json.Marshal(fields) // plain values, and JSON that has been parsed before
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.unsent) > maxUnsentBytes {
		c.broken(errUnread)
		return
	}
	c.unsent = append(append(c.unsent, line...), '\n')
	if !c.writing {
		c.writing = true
		go c.write()
	}
}

func (c *conn) write() {
	for {
		c.mu.Lock()
		lines := c.unsent
		c.unsent, c.writing = nil, lines != nil
		c.mu.Unlock()
		if lines == nil {
			return
		}
		if _, err := c.stdin.Write(lines); err != nil {
			c.broken(errUnread)
		}
	}
}
