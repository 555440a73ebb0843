package manual

import (
	"maps"
	"regexp"
	"strings"
	"testing"
)

const (
	anyText     = "…"
	printedHome = "/home/you"
)

var (
	idPattern = regexp.MustCompile(`\b[0-9a-f]{8}(?:-[0-9a-f-]{27})?\b`)
	// varying is what differs from run to run: a time, a length of time, a size, a process id and the version.
	varying = regexp.MustCompile(`\b(?:` + strings.Join([]string{
		`(?:[A-Z][a-z]{2} )?(?:\d{4}-\d\d-\d\d )?\d\d:\d\d(?::\d\d)?`,
		`(?:[\d.]+(?:ms|[smh]))+`,
		`[\d.]+ (?:[KMGT]i)?B`,
		`pid \d+`,
		`\d+\.\d+\.\d+`,
	}, "|") + `)\b`)
	// patter is what commands add when the machine is slow.
	patter = regexp.MustCompile(`(?m)^runtime-host: (?:waiting |\d+ of \d+ done, ).*\n`)
)

// ids has the real id for each that a page prints, both by their first 8 characters.
type ids map[string]string

func (known ids) fillIn(command string) string {
	return idPattern.ReplaceAllStringFunc(command, func(printed string) string {
		if id, ok := known[printed[:8]]; ok {
			return id
		}
		return printed
	})
}

// match reports whether output is what a page shows, and if so learns its ids.
func (known ids) match(shown, output string) bool {
	var pattern strings.Builder
	for line := range strings.Lines(steady(shown)) {
		if line == anyText+"\n" {
			pattern.WriteString(`(?:.*\n)*?`)
			continue
		}
		for n, text := range idPattern.Split(line, -1) {
			if n > 0 {
				pattern.WriteString("(" + idPattern.String() + ")")
			}
			pattern.WriteString(strings.ReplaceAll(regexp.QuoteMeta(text), anyText, ".*"))
		}
	}
	found := regexp.MustCompile("^" + pattern.String() + "$").FindStringSubmatch(steady(patter.ReplaceAllString(output, "")))
	if found == nil {
		return false
	}
	learned := maps.Clone(known)
	for n, printed := range idPattern.FindAllString(shown, -1) {
		id := found[n+1]
		if before, ok := learned[printed[:8]]; ok && before != id[:8] || len(id) != len(printed) {
			return false
		}
		learned[printed[:8]] = id[:8]
	}
	maps.Copy(known, learned)
	return true
}

// steady masks what varies, and with it the widths of columns.
func steady(text string) string {
	var lines strings.Builder
	for line := range strings.Lines(text) {
		lines.WriteString(varying.ReplaceAllString(strings.Join(strings.Fields(line), " "), "<varies>") + "\n")
	}
	return lines.String()
}

func TestMatch(t *testing.T) {
	for _, c := range []struct {
		shown, output string
		want          bool
	}{
		{"", "", true},
		{"", "more\n", false},
		{"a\n", "a\nmore\n", false},
		{"a.c\n", "abc\n", false},
		{"exit 3\n", "exit 4\n", false},
		{"…\nb\n", "b\n", true},
		{"…\nb\n", "1\n2\nb", true},
		{"a … c\n", "a b\nb c\n", false},
		{"1s ago  2ms  until 08:37:10\n", "1m02s ago 1.5s until Fri 2027-01-01 00:10\n", true},
		{"2ms\n", "failed\n", false},
		{"aaaaaaaa aaaaaaaa\n", "12345678 12345678\n", true},
		{"aaaaaaaa aaaaaaaa\n", "12345678 87654321\n", false},
		{"aaaaaaaa\n", "bd261d78-2d9f-4852-854c-6a40f1815f16\n", false},
	} {
		if got := (ids{}).match(c.shown, c.output); got != c.want {
			t.Errorf("match(%q, %q) = %v", c.shown, c.output, got)
		}
	}
}
