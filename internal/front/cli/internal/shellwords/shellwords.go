// Package shellwords quotes and splits words as sh does.
package shellwords

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// Join spells a program and its arguments as a line for sh.
func Join(args []string) string {
	words := make([]string, len(args))
	for i, arg := range args {
		words[i] = Quote(arg)
	}
	// In first place, these would be an assignment or syntax instead of a program.
	keywords := []string{"case", "coproc", "do", "done", "elif", "else", "esac", "fi", "for", "function", "if", "in", "select", "then", "time", "until", "while"}
	if len(args) > 0 && words[0] == args[0] && (strings.Contains(args[0], "=") || slices.Contains(keywords, args[0])) {
		words[0] = "'" + args[0] + "'"
	}
	return strings.Join(words, " ")
}

// Quote spells any bytes as one word for sh. The word is UTF-8, as a
// message must be: printf produces the bytes that aren't.
func Quote(s string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@"
	if s != "" && strings.Trim(s, plain) == "" {
		return s
	}
	word := []byte{'\''}
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == utf8.RuneError && size == 1:
			word = fmt.Appendf(word, `'"$(printf '\%o')"'`, s[0])
		case r == '\'':
			word = append(word, `'\''`...)
		default:
			word = append(word, s[:size]...)
		}
		s = s[size:]
	}
	return string(word) + "'"
}

// Split is the inverse of [Join], for a command given in one flag.
// It knows quotes and backslashes, and expands nothing.
func Split(line string) ([]string, error) {
	var words []string
	var word []byte
	var quote byte
	inWord := false
	for i := 0; i < len(line); i++ {
		c := line[i]
		switch {
		case c == '\\' && i+1 < len(line) && (quote == 0 || quote == '"' && strings.IndexByte("\"\\$`", line[i+1]) >= 0):
			i++
			word = append(word, line[i])
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '\'' || c == '"'):
			quote = c
		case quote == 0 && (c == ' ' || c == '\t' || c == '\n'):
			if inWord {
				words = append(words, string(word))
			}
			word, inWord = nil, false
			continue
		default:
			word = append(word, c)
		}
		inWord = true
	}
	if quote != 0 {
		return nil, fmt.Errorf("the quote %c is never closed", quote)
	}
	if inWord {
		words = append(words, string(word))
	}
	return words, nil
}
