package format

import (
	"fmt"
	"strings"

	"github.com/runtimehost/runtime-host/internal/formtext"
	"github.com/runtimehost/runtime-host/internal/toolcall"
	"github.com/runtimehost/runtime-host/protocol"
)

// Request is what an agent asks, as a title and the lines that a person must see to answer.
func Request(request protocol.Interaction) (title string, details []string) {
	if request.Kind != protocol.InteractionQuestion {
		call := toolcall.Of(request)
		return call.Title, lines(call.Details())
	}
	title, more, _ := strings.Cut(request.Message, "\n")
	return title, append(lines(strings.TrimSpace(more+"\n"+request.URL)), Fields(request.Form())...)
}

func lines(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.ReplaceAll(text, "\t", "    "), "\n")
}

// Fields lists a form's fields by the names that 'answer' takes, each with its choices.
func Fields(form protocol.Form) (lines []string) {
	for _, field := range form {
		line := field.Name + "="
		if about := strings.TrimSpace(field.Title + " " + field.Description); about != "" {
			line += " " + about
		}
		lines = append(lines, line+" ["+formtext.Hint(field)+"]")
		for _, choice := range formtext.Choices(field) {
			lines = append(lines, "  "+choice)
		}
	}
	return lines
}

// Cost is an amount with its currency, such as "0.25 USD". It is empty for nil.
func Cost(cost *protocol.Cost) string {
	switch {
	case cost == nil:
		return ""
	case 0 < cost.Amount && cost.Amount < 0.0001:
		return "<0.0001 " + cost.Currency
	case 0 < cost.Amount && cost.Amount < 0.1:
		return fmt.Sprintf("%.4f %s", cost.Amount, cost.Currency)
	}
	return fmt.Sprintf("%.2f %s", cost.Amount, cost.Currency)
}

// AuthMethod is a way to log in, without its id.
func AuthMethod(method protocol.AuthMethod) string {
	text := method.Name
	if method.Description != "" {
		text += ": " + method.Description
	}
	if method.Type == protocol.AuthTerminal {
		text += " (in your terminal)"
	}
	return text
}
