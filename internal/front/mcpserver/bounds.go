package mcpserver

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"
)

// Bounds in bytes of JSON. Clients cut a result that is much longer, without
// telling the server, and mail that was cut off would be lost.
const (
	resultBytes  = 24_000
	textBytes    = 16_000 // of one text, which leaves room for what surrounds it
	excerptBytes = 2_000
	lineBytes    = 200
)

type object = map[string]any

func encode(value any) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // results are plain data
	return strings.TrimSuffix(out.String(), "\n")
}

// fit returns the start of text that takes at most limit bytes as JSON, in whole characters.
func fit(text string, limit int) string {
	for at, r := range text {
		switch {
		case strings.ContainsRune("\"\\\n\r\t", r):
			limit -= len(`\n`)
		case r < ' ' || r == '\u2028' || r == '\u2029' || r == utf8.RuneError:
			limit -= len(`\u0000`)
		default:
			limit -= utf8.RuneLen(r)
		}
		if limit < 0 {
			return text[:at]
		}
	}
	return text
}

// shorten cuts text as [fit] does, and says what it left out.
func shorten(text string, limit int) string {
	if start := fit(text, limit); len(start) < len(text) {
		return fmt.Sprintf("%s… [%d more bytes]", start, len(text)-len(start))
	}
	return text
}

// page collects the items of one result. It always takes the first, so that paging moves on.
type page struct {
	items []any
	bytes int
}

// newPage leaves room for what stands beside the items.
func newPage(beside any) *page { return &page{items: []any{}, bytes: len(encode(beside))} }

// add reports whether the item had room.
func (p *page) add(item any) bool {
	const around = 600 // for keys, counts and a warning
	size := len(encode(item)) + len(",")
	if len(p.items) > 0 && p.bytes+size > resultBytes-around {
		return false
	}
	p.items, p.bytes = append(p.items, item), p.bytes+size
	return true
}

// listInput pages through a list.
type listInput struct {
	Skip uint `json:"skip,omitempty" jsonschema:"How many to pass over; a result that has more gives the next value as nextSkip."`
}

// listed adds as much of a list as fits to a result.
func listed[T any](result object, key string, all []T, skip uint, view func(T) any) object {
	p := newPage(result)
	for at := skip; at < uint(len(all)); at++ {
		if !p.add(view(all[at])) {
			result["nextSkip"] = at
			break
		}
	}
	result[key] = p.items
	return result
}

// shortenList keeps the start of a list of ids or names, and says what it left out.
func shortenList(list []string) []string {
	room := excerptBytes
	for at, item := range list {
		if room -= len(encode(item)) + len(","); room < 0 {
			return append(list[:at:at], fmt.Sprintf("… [%d more]", len(list)-at))
		}
	}
	return list
}
