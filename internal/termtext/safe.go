// Package termtext shows untrusted text on a terminal. What it returns can't
// move the cursor, change a colour or the title, write the clipboard, or
// reverse the text around it. It also has the tables, counts and Markdown fences that every front needs.
package termtext

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Line makes s one safe line. Nothing is hidden: line breaks, control
// characters and bytes that aren't UTF-8 are spelled out, as \n or \x1b.
func Line(s string) string { return spell(s, false) }

// Text is [Line] for several lines: it keeps tabs and line ends. It holds no
// state, so a stream may pass through it in pieces of whole characters.
func Text(s string) string {
	// A final CR is most likely half of a CRLF that the next piece completes.
	return spell(strings.ReplaceAll(strings.TrimSuffix(s, "\r"), "\r\n", "\n"), true)
}

// JSON makes one line of JSON safe, and keeps its meaning. Encoders leave DEL,
// the C1 controls and the bidirectional ones as they are.
func JSON(line string) string { return Line(strings.ReplaceAll(line, "\x7f", `\u007f`)) }

// Plain is [Text] for a program's output, where escape sequences are mostly
// colours and not worth reading: it drops them instead of spelling them out.
func Plain(s string) string {
	var kept strings.Builder
	for {
		before, after, found := strings.Cut(s, "\x1b")
		kept.WriteString(before)
		if !found {
			return Text(kept.String())
		}
		s = after[sequenceLength(after):]
	}
}

// sequenceLength measures what follows an ESC, by the grammar of ECMA-48. No
// sequence passes a line end, so an unfinished one can't swallow a whole log.
func sequenceLength(s string) int {
	if s == "" {
		return 0
	}
	n, lastInner := 0, byte('/')
	switch s[0] {
	case ']', 'P', 'X', '^', '_': // a string; its terminator ESC \ is a sequence of its own
		end := strings.IndexAny(s, "\a\x1b\n")
		if end < 0 {
			return len(s)
		}
		if s[end] == '\a' {
			end++
		}
		return end
	case '[':
		n, lastInner = 1, '?'
	}
	for n < len(s) && ' ' <= s[n] && s[n] <= lastInner {
		n++
	}
	if n < len(s) && lastInner < s[n] && s[n] <= '~' {
		n++
	}
	return n
}

func spell(s string, keepLayout bool) string {
	var out strings.Builder
	copied := 0
	for at := 0; at < len(s); {
		if c := s[at]; ' ' <= c && c <= '~' || keepLayout && (c == '\n' || c == '\t') {
			at++
			continue
		}
		r, size := utf8.DecodeRuneInString(s[at:])
		if size == 1 || steersTerminal(r) {
			out.WriteString(s[copied:at])
			switch named := strings.IndexByte("\n\r\t", s[at]); {
			case named >= 0:
				out.WriteString(`\` + "nrt"[named:named+1])
			case size == 1:
				fmt.Fprintf(&out, `\x%02x`, s[at])
			default:
				fmt.Fprintf(&out, `\u%04x`, r)
			}
			copied = at + size
		}
		at += size
	}
	if copied == 0 {
		return s
	}
	out.WriteString(s[copied:])
	return out.String()
}

func steersTerminal(r rune) bool {
	return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) || r == '\u2028' || r == '\u2029'
}
