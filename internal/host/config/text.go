package config

import (
	"bytes"
	"encoding/binary"
	"errors"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
)

// plainText undoes what editors do to a file: UTF-16, a byte order mark, and other line ends.
func plainText(data []byte) []byte {
	if order := utf16Order(data); order != nil {
		units := make([]uint16, len(data)/2)
		for i := range units {
			units[i] = order.Uint16(data[2*i:])
		}
		data = []byte(string(utf16.Decode(units)))
	}
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	return bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
}

// utf16Order needs no byte order mark, since TOML begins with an ASCII character and has no NUL.
func utf16Order(data []byte) binary.ByteOrder {
	switch {
	case len(data) < 2 || len(data)%2 != 0:
		return nil
	case data[0] == 0xff && data[1] == 0xfe, data[0] != 0 && data[1] == 0:
		return binary.LittleEndian
	case data[0] == 0xfe && data[1] == 0xff, data[0] == 0 && data[1] != 0:
		return binary.BigEndian
	}
	return nil
}

// syntaxMistake adds the way out to the parser's complaint.
func syntaxMistake(path string, text []byte, err error) *Mistake {
	number := 1
	if located, ok := errors.AsType[*toml.DecodeError](err); ok {
		number, _ = located.Position()
	}
	lines := strings.Split(string(text), "\n")
	line := lines[min(number, len(lines))-1]
	problem := strings.TrimPrefix(err.Error(), "toml: ")
	hint := `write each setting as key = value, with text in double quotes and lists as ["a", "b"]`
	switch {
	case !utf8.ValidString(line):
		problem, hint = "this line is not UTF-8", "save the file as UTF-8"
	case strings.ContainsAny(line, "“”‘’„"):
		problem, hint = "this line has curly quotes", `replace them with straight ones (")`
	case strings.HasPrefix(line, "```"):
		problem, hint = "this line is a Markdown code fence", "delete it, and the one that closes it"
	case strings.ContainsAny(line, "\u00a0\u200b\u202f\u3000\ufeff"):
		problem, hint = "this line has a special space or an invisible character", "type it again"
	case strings.Contains(problem, "escape"):
		hint = "put text that holds a backslash in single quotes"
	case strings.Contains(problem, "already"):
		hint = "keep one of the two; each hook begins with [[hooks]], in double brackets"
	}
	return &Mistake{Path: path, Line: number, Problem: problem + "; " + hint}
}
