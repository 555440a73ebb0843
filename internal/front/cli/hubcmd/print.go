package hubcmd

import (
	"io"
	"strings"

	"github.com/runtimehost/runtime-host/internal/front/cli/internal/app"
	"github.com/runtimehost/runtime-host/internal/termtext"
)

// printQuoted prints foreign text below a heading. The text is set off, so that
// it can't pass for another heading.
func printQuoted(a *app.App, text string, heading ...string) error {
	var out strings.Builder
	for _, line := range heading {
		out.WriteString(termtext.Line(line) + "\n")
	}
	for line := range strings.Lines(text) {
		out.WriteString("  " + termtext.Text(strings.TrimRight(line, "\r\n")) + "\n")
	}
	_, err := io.WriteString(a.Stdout, out.String()+"\n")
	return err
}

func joinLabels(ids []string, label func(string) string) string {
	labels := make([]string, len(ids))
	for i, id := range ids {
		labels[i] = label(id)
	}
	return strings.Join(labels, ", ")
}
