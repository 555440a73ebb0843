package protocol

import (
	"path"
	"reflect"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/runtimehost/runtime-host/protocol/internal/codec"
)

func refusal(e *codec.FieldError) *Error {
	if e.PastLimit {
		return &Error{Code: ErrLimitExceeded, Message: e.Error()}
	}
	return &Error{Code: ErrInvalidRequest, Message: e.Error()}
}

// checker is an input, or a part of one, with rules that span its fields.
type checker interface{ check() *codec.FieldError }

func checkObject(pointer any) *codec.FieldError {
	if c, ok := pointer.(checker); ok {
		return c.check()
	}
	return nil
}

func checkString(t reflect.Type, rule, s string) (string, *codec.FieldError) {
	s, err := checkRule(rule, s)
	if err == nil {
		err = checkChoice(t, s)
	}
	return s, err
}

// choices holds the values of the string types that inputs use. A table, since
// looking a method up by reflection would keep the linker from dropping any.
var choices = sync.OnceValue(func() map[reflect.Type][]string {
	all := map[reflect.Type][]string{}
	addChoice[RefKind](all)
	addChoice[OnFailure](all)
	addChoice[BackendKind](all)
	addChoice[Permissions](all)
	addChoice[HookPhase](all)
	addChoice[Placement](all)
	addChoice[TranscriptKind](all)
	addChoice[TaskOutcome](all)
	return all
})

func addChoice[T interface {
	~string
	Values() []T
}](all map[reflect.Type][]string) {
	for _, value := range T("").Values() {
		all[reflect.TypeFor[T]()] = append(all[reflect.TypeFor[T]()], string(value))
	}
}

func checkChoice(t reflect.Type, s string) *codec.FieldError {
	allowed := choices()[t]
	for _, value := range allowed {
		if value == s {
			return nil
		}
	}
	if allowed == nil {
		return nil
	}
	return codec.Invalid("is %q; use one of: %s", codec.Clip(s), strings.Join(allowed, ", "))
}

// checkRule applies an `is` tag to a string, and returns its canonical form.
func checkRule(rule, s string) (string, *codec.FieldError) {
	switch rule {
	case "filled":
		if s == "" {
			return s, codec.Invalid("is empty; give a value or leave it out")
		}
	case "id":
		if !validID(s) {
			return s, codec.Invalid("is %q; an id is 1 to %d of A-Z a-z 0-9 _ . : -", codec.Clip(s), MaxIDLength)
		}
	case "uuid":
		if !IsUUID(s) {
			return s, codec.Invalid("is %q; it must be a UUID: hexadecimal digits in groups of 8-4-4-4-12", codec.Clip(s))
		}
		return strings.ToLower(s), nil
	case "name":
		if n := utf8.RuneCountInString(s); n == 0 || n > MaxNameLength || strings.ContainsFunc(s, unprintable) {
			return s, codec.Invalid("is %q; a name is 1 to %d printable characters", codec.Clip(s), MaxNameLength)
		}
	case "absolute":
		if !path.IsAbs(s) || strings.ContainsRune(s, 0) {
			return s, codec.Invalid("is %q; it must be an absolute path", codec.Clip(s))
		}
	case "inside":
		// A line break would forge a line of an exec child's input.
		if !staysInside(s) || strings.ContainsAny(s, "\x00\r\n") {
			return s, codec.Invalid("is %q; it must be one line, and a path that stays inside the session's cwd", codec.Clip(s))
		}
	case "argument":
		if strings.ContainsRune(s, 0) {
			return s, codec.Invalid("holds a NUL character, which no argument can")
		}
	case "title":
		if len(s) > MaxTitleBytes {
			return s, codec.TooLarge("holds %d bytes, and the limit is 1 KiB; keep longer text in metadata", len(s))
		}
	case "glob":
		if _, err := path.Match(s, ""); err != nil || s == "" {
			return s, codec.Invalid("is %q, which is no pattern; use *, ? and [a-z]", codec.Clip(s))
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

func checkMapSize[V ~string | ~[]byte](m map[string]V, limit int) *codec.FieldError {
	size := 0
	for key, value := range m {
		size += len(key) + len(value)
	}
	if size > limit {
		return codec.TooLarge("would hold %d bytes, and the limit is %d KiB; an empty string removes a key", size, limit>>10)
	}
	return nil
}
