package protocol

import (
	"fmt"
	"path"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/runtimehost/runtime-host/internal/utf8cut"
)

// fieldError is a fault in a value, with the path to it.
type fieldError struct {
	code    Code
	path    string
	problem string
}

func invalid(format string, args ...any) *fieldError {
	return &fieldError{code: ErrInvalidRequest, problem: fmt.Sprintf(format, args...)}
}

func tooLarge(format string, args ...any) *fieldError {
	return &fieldError{code: ErrLimitExceeded, problem: fmt.Sprintf(format, args...)}
}

// in prefixes the path with a field's name, or with an index such as "[2]".
func (e *fieldError) in(name string) *fieldError {
	if e.path != "" && e.path[0] != '[' {
		name += "."
	}
	e.path = name + e.path
	return e
}

func (e *fieldError) Error() string {
	if e.path == "" {
		return "input " + e.problem
	}
	return e.path + " " + e.problem
}

func (e *fieldError) refusal() *Error { return &Error{Code: e.code, Message: e.Error()} }

// checker is an input, or a part of one, with rules that span its fields.
type checker interface{ check() *fieldError }

// checkString applies an `is` tag to a string, and returns its canonical form.
func checkString(rule, s string) (string, *fieldError) {
	switch rule {
	case "filled":
		if s == "" {
			return s, invalid("is empty; give a value or leave it out")
		}
	case "id":
		if !validID(s) {
			return s, invalid("is %q; an id is 1 to %d of A-Z a-z 0-9 _ . : -", clip(s), MaxIDLength)
		}
	case "uuid":
		if !IsUUID(s) {
			return s, invalid("is %q; it must be a UUID: hexadecimal digits in groups of 8-4-4-4-12", clip(s))
		}
		return strings.ToLower(s), nil
	case "name":
		if n := utf8.RuneCountInString(s); n == 0 || n > MaxNameLength || strings.ContainsFunc(s, unprintable) {
			return s, invalid("is %q; a name is 1 to %d printable characters", clip(s), MaxNameLength)
		}
	case "absolute":
		if !path.IsAbs(s) || strings.ContainsRune(s, 0) {
			return s, invalid("is %q; it must be an absolute path", clip(s))
		}
	case "inside":
		// A line break would forge a line of an exec child's input.
		if !staysInside(s) || strings.ContainsAny(s, "\x00\r\n") {
			return s, invalid("is %q; it must be one line, and a path that stays inside the session's cwd", clip(s))
		}
	case "argument":
		if strings.ContainsRune(s, 0) {
			return s, invalid("holds a NUL character, which no argument can")
		}
	case "glob":
		if _, err := path.Match(s, ""); err != nil || s == "" {
			return s, invalid("is %q, which is no pattern; use *, ? and [a-z]", clip(s))
		}
	}
	return s, nil
}

// unprintable lets the zero-width joiner pass, since emoji are built with it.
func unprintable(r rune) bool { return !unicode.IsGraphic(r) && r != '\u200d' }

func validID(s string) bool {
	return len(s) > 0 && len(s) <= MaxIDLength && !strings.ContainsFunc(s, func(r rune) bool {
		alphanumeric := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
		return !alphanumeric && !strings.ContainsRune("_.:-", r)
	})
}

// IsUUID reports whether s is a UUID in its plain form, in either letter case.
func IsUUID(s string) bool {
	if len(s) != 36 {
		return false
	}
	for i := range len(s) {
		c := s[i]
		hex := '0' <= c && c <= '9' || 'a' <= c && c <= 'f' || 'A' <= c && c <= 'F'
		if dash := i == 8 || i == 13 || i == 18 || i == 23; dash && c != '-' || !dash && !hex {
			return false
		}
	}
	return true
}

// clip keeps a client's text short enough to quote in an error.
func clip(s string) string { return utf8cut.Clip(s, 140) }
