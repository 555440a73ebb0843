package codec

import (
	"fmt"

	"github.com/runtimehost/runtime-host/internal/utf8cut"
)

// FieldError is a fault in a value, with the path to it.
type FieldError struct {
	// PastLimit is true if the value is too large, and not malformed.
	PastLimit bool
	path      string
	problem   string
}

// Invalid words a fault as what follows the field's name, such as "is missing".
func Invalid(format string, args ...any) *FieldError {
	return &FieldError{problem: fmt.Sprintf(format, args...)}
}

// TooLarge is [Invalid] for a value that is past a limit.
func TooLarge(format string, args ...any) *FieldError {
	return &FieldError{PastLimit: true, problem: fmt.Sprintf(format, args...)}
}

// In prefixes the path with a field's name, or with an index such as "[2]".
func (e *FieldError) In(name string) *FieldError {
	if e.path != "" && e.path[0] != '[' {
		name += "."
	}
	e.path = name + e.path
	return e
}

func (e *FieldError) Error() string {
	if e.path == "" {
		return "input " + e.problem
	}
	return e.path + " " + e.problem
}

// Clip keeps a peer's text short enough to quote in an error.
func Clip(s string) string { return utf8cut.Clip(s, 140) }
