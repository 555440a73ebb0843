package session

import "bytes"

// LineHasType reports whether a ledger's line is an event of a type, without
// decoding it. It relies on every line starting with seq and then type.
func LineHasType(line []byte, eventType string) bool {
	_, rest, _ := bytes.Cut(line, []byte(","))
	rest, ok := bytes.CutPrefix(rest, []byte(`"type":"`))
	return ok && len(rest) > len(eventType) && string(rest[:len(eventType)]) == eventType && rest[len(eventType)] == '"'
}
