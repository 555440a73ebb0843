// Package utf8cut shortens text to a number of bytes without splitting a
// character. Bytes that aren't UTF-8 pass through, and no cut moves by more than three.
package utf8cut

import "unicode/utf8"

// Text is a string or its bytes.
type Text interface{ ~string | ~[]byte }

// Head returns the start of s, in at most n bytes.
func Head[T Text](s T, n int) T {
	if len(s) <= n {
		return s
	}
	return TrimPartialEnd(s[:max(n, 0)])
}

// Tail returns the end of s, in at most n bytes.
func Tail[T Text](s T, n int) T {
	if len(s) <= n {
		return s
	}
	return TrimPartialStart(s[len(s)-max(n, 0):])
}

// Clip is [Head], followed by an ellipsis if anything was cut.
func Clip(s string, n int) string {
	if len(s) <= n {
		return s
	}
	return Head(s, n) + "…"
}

// TrimPartialEnd drops a last character whose remaining bytes are missing.
func TrimPartialEnd[T Text](s T) T {
	for i := len(s) - 1; i >= 0 && i > len(s)-utf8.UTFMax; i-- {
		if utf8.RuneStart(s[i]) {
			if !utf8.FullRuneInString(string(s[i:])) {
				return s[:i]
			}
			break
		}
	}
	return s
}

// TrimPartialStart drops what is left of a first character whose start was cut off.
func TrimPartialStart[T Text](s T) T {
	i := 0
	for i < len(s) && i < utf8.UTFMax-1 && !utf8.RuneStart(s[i]) {
		i++
	}
	return s[i:]
}
