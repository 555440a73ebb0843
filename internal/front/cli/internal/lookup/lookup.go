// Package lookup finds sessions, messages, turns and requests for permission
// by what people type: a name, an id, or the start of an id.
package lookup

import (
	"fmt"
	"strings"

	"github.com/runtimehost/runtime-host/protocol"
)

// ShortestPrefix keeps a mistyped name such as "db" from passing for an id.
const ShortestPrefix = protocol.MinIDPrefix

// ByPrefix finds the item whose id is ref or else, in either letter case, the only one whose id starts so.
func ByPrefix[T any](items []T, idOf func(T) string, noun, ref string) (found T, err error) {
	var ids []string
	for _, item := range items {
		switch id := idOf(item); {
		case id == ref:
			return item, nil
		case ref != "" && len(id) >= len(ref) && strings.EqualFold(id[:len(ref)], ref):
			found, ids = item, append(ids, id)
		}
	}
	switch len(ids) {
	case 0:
		return found, NotFound("there is no %s %q", noun, ref)
	case 1:
		return found, nil
	}
	return found, fmt.Errorf("more than one %s starts with %q, such as %s and %s; give more of the id", noun, ref, ids[0], ids[1])
}

// NotFound is an error that matches protocol.ErrNotFound.
func NotFound(format string, args ...any) error { return notFoundError(fmt.Sprintf(format, args...)) }

type notFoundError string

func (m notFoundError) Error() string { return string(m) }

func (notFoundError) Unwrap() error { return protocol.ErrNotFound }
