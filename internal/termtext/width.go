package termtext

import (
	"strings"

	"github.com/clipperhouse/displaywidth"

	"github.com/runtimehost/runtime-host/internal/utf8cut"
)

// Width is the number of cells that a safe line takes.
func Width(line string) int { return displaywidth.String(line) }

// Truncate cuts a safe line to at most width cells, between characters as a
// reader sees them, and marks the cut with an ellipsis.
func Truncate(line string, width int) string {
	if width <= 0 {
		return ""
	}
	return displaywidth.TruncateString(line, width, "…")
}

// Pad fills a safe line with spaces up to width cells.
func Pad(line string, width int) string {
	return line + strings.Repeat(" ", max(0, width-Width(line)))
}

// Excerpt is the start of any text as a safe line of at most width cells.
// Its cost does not grow with the text.
func Excerpt(s string, width int) string {
	const bytesPerCell = 32 // more than the longest emoji needs
	return Truncate(Line(utf8cut.Clip(s, (max(width, 0)+1)*bytesPerCell)), width)
}
