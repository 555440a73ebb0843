package termtext

import "strings"

// BackticksBeyond is a run of backticks that is longer than any in the text, which Markdown then can't end early.
func BackticksBeyond(text string, atLeast int) string {
	run := 0
	for i := range len(text) {
		if run++; text[i] != '`' {
			run = 0
		}
		atLeast = max(atLeast, run+1)
	}
	return strings.Repeat("`", atLeast)
}
