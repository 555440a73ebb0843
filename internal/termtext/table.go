package termtext

import (
	"io"
	"slices"
	"strings"
)

const (
	columnGap = 2
	// narrowest keeps ids and states whole, however small the screen.
	narrowest = 12
)

// Table lines up cells of any text in columns.
type Table struct {
	// MaxWidth, if positive, is the width to fit by cutting the widest columns.
	MaxWidth int

	rows   [][]string
	widths []int
	whole  []int
}

// NewTable starts a table, with a header row if one is given.
func NewTable(header ...string) *Table {
	t := &Table{}
	if len(header) > 0 {
		t.Row(header...)
	}
	return t
}

// Row adds a row. Each cell goes through [Line].
func (t *Table) Row(cells ...string) {
	row := make([]string, len(cells))
	for i, cell := range cells {
		if i == len(t.widths) {
			t.widths = append(t.widths, 0)
		}
		row[i] = Line(cell)
		t.widths[i] = max(t.widths[i], Width(row[i]))
	}
	t.rows = append(t.rows, row)
}

// KeepWhole exempts a column from cutting: one that the reader has to type or copy.
func (t *Table) KeepWhole(column int) { t.whole = append(t.whole, column) }

// DropRows makes room for more rows of a table that is printed in parts. Its columns get no narrower.
func (t *Table) DropRows() { t.rows = nil }

// Print writes the table.
func (t *Table) Print(w io.Writer) error {
	var out strings.Builder
	widths := t.fittedWidths()
	for _, row := range t.rows {
		var line strings.Builder
		for i, cell := range row {
			if widths[i] < t.widths[i] {
				cell = Truncate(cell, widths[i])
			}
			if i < len(row)-1 {
				cell = Pad(cell, widths[i]+columnGap)
			}
			line.WriteString(cell)
		}
		out.WriteString(strings.TrimRight(line.String(), " "))
		out.WriteByte('\n')
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func (t *Table) fittedWidths() []int {
	widths := slices.Clone(t.widths)
	if t.MaxWidth <= 0 {
		return widths
	}
	total := columnGap * (len(widths) - 1)
	for i := range widths {
		if !slices.Contains(t.whole, i) {
			widths[i] = min(widths[i], t.MaxWidth)
		}
		total += widths[i]
	}
	for ; total > t.MaxWidth; total-- {
		widest, width := -1, narrowest
		for i := range widths {
			if widths[i] > width && !slices.Contains(t.whole, i) {
				widest, width = i, widths[i]
			}
		}
		if widest < 0 {
			break
		}
		widths[widest]--
	}
	return widths
}
