package watch

// helpRows draws every key, in two columns if there is room.
func helpRows(width int) []string {
	const columnWidth = 39
	left := []binding{
		{"", "Sessions"},
		{"↑↓ k j", "choose; g G first, last"},
		{"a", "next that needs approval"},
		{"/", "filter; esc shows all"},
		{"c", "create a session"},
		{"z", "park or revive its agent"},
		{},
		{"", "Turn"},
		{"enter i", "type a message"},
		{"s", "steer the running turn"},
		{"x", "stop it; the queue goes on"},
		{"X", "interrupt: also retract all"},
		{"pgup pgdn", "scroll the output; also [ ]"},
		{},
		{"", "Approval"},
		{"y n", "approve or deny, this once"},
		{"1-9", "choose that option"},
		{"v", "read the whole request"},
	}
	right := []binding{
		{"", "Queue"},
		{"tab", "enter or leave the queue"},
		{"e", "edit the message"},
		{"K J", "move it up or down"},
		{"d", "retract it"},
		{"p", "pause or resume"},
		{},
		{"", "Typing"},
		{"enter", "send"},
		{"tab", "switch: queue it or steer"},
		{"ctrl+j", "new line"},
		{"↑↓", "sent and retracted texts"},
		{"esc", "leave, and keep the text"},
		{},
		{"", "Host"},
		{"H", "start one if none runs"},
		{"ctrl+l", "redraw"},
		{"q", "quit; the work goes on"},
	}
	draw := func(width int, b binding) string {
		if b.key == "" {
			return row(width, span{bold, b.does})
		}
		return row(width, span{keycap, " " + cell(b.key, 10)}, span{plain, b.does})
	}
	var rows []string
	if width < 2*columnWidth {
		for _, b := range append(append(left, binding{}), right...) {
			rows = append(rows, draw(width, b))
		}
		return rows
	}
	for i := range left {
		rows = append(rows, draw(columnWidth+1, left[i])+draw(width-columnWidth-1, right[i]))
	}
	return rows
}
