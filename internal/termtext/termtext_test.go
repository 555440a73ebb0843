package termtext

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func TestSafeForms(t *testing.T) {
	for _, c := range []struct{ in, line, text, plain string }{
		{"café 日本 👩‍💻 \ufffd", "café 日本 👩‍💻 \ufffd", "café 日本 👩‍💻 \ufffd", "café 日本 👩‍💻 \ufffd"},
		{"a\tb\r\nc\n", `a\tb\r\nc\n`, "a\tb\nc\n", "a\tb\nc\n"},
		{"rm -rf\rls", `rm -rf\rls`, `rm -rf\rls`, `rm -rf\rls`},
		{"half\r", `half\r`, "half", "half"},
		{"\x1b[1;31mred\x1b[0m", `\x1b[1;31mred\x1b[0m`, `\x1b[1;31mred\x1b[0m`, "red"},
		{"a\x1b]52;c;aGk=\ab", `a\x1b]52;c;aGk=\x07b`, `a\x1b]52;c;aGk=\x07b`, "ab"},
		{"a\x1b]0;t\x1b\\b\x1b(Bc", `a\x1b]0;t\x1b\b\x1b(Bc`, `a\x1b]0;t\x1b\b\x1b(Bc`, "abc"},
		{"\x1b]open\nnext\x1b", `\x1b]open\nnext\x1b`, "\\x1b]open\nnext\\x1b", "\nnext"},
		{"\u009b2J\x9b\x7f", `\u009b2J\x9b\x7f`, `\u009b2J\x9b\x7f`, `\u009b2J\x9b\x7f`},
		{"a\u202eb\u2066", `a\u202eb\u2066`, `a\u202eb\u2066`, `a\u202eb\u2066`},
	} {
		if got, want := [3]string{Line(c.in), Text(c.in), Plain(c.in)}, [3]string{c.line, c.text, c.plain}; got != want {
			t.Errorf("Line, Text and Plain of %q are %q, want %q", c.in, got, want)
		}
	}
}

func TestJSONKeepsItsMeaning(t *testing.T) {
	if got, want := JSON("\"é\x7f\u009b\u202e\\n\""), `"é\u007f\u009b\u202e\n"`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func FuzzNothingSteersTheTerminal(f *testing.F) {
	f.Add("\xc2\x1b[m\x9b2J") // dropping the sequence joins two bytes into a C1 control
	f.Add("\x1b\x1b[[2J\r\r\n\x00")
	f.Fuzz(func(t *testing.T, s string) {
		withoutLayout := strings.NewReplacer("\n", "", "\t", "").Replace
		for _, safe := range []string{Line(s), Excerpt(s, 5), withoutLayout(Text(s)), withoutLayout(Plain(s))} {
			if !utf8.ValidString(safe) || strings.ContainsFunc(safe, unicode.IsControl) {
				t.Errorf("%q became %q", s, safe)
			}
		}
	})
}

func TestTruncateCountsCells(t *testing.T) {
	for _, c := range []struct {
		in    string
		width int
		want  string
	}{
		{"abcde", 5, "abcde"}, {"abcdef", 5, "abcd…"}, {"日本語", 4, "日…"},
		{"👩‍💻👩‍💻", 3, "👩‍💻…"}, {"e\u0301e\u0301e\u0301", 2, "e\u0301…"}, {"ab", 1, "…"}, {"ab", 0, ""},
	} {
		if got := Truncate(c.in, c.width); got != c.want {
			t.Errorf("Truncate(%q, %d) = %q, want %q", c.in, c.width, got, c.want)
		}
	}
	if got := Excerpt(strings.Repeat("é\n", 1<<19), 6); got != `é\né\…` {
		t.Errorf("Excerpt = %q", got)
	}
}

func TestAWholeColumnIsNotCut(t *testing.T) {
	table := NewTable("a-name-that-must-be-typed", "a remark that may well be cut")
	table.MaxWidth = 40
	table.KeepWhole(0)
	var out strings.Builder
	if err := table.Print(&out); err != nil || out.String() != "a-name-that-must-be-typed  a remark tha…\n" {
		t.Errorf("%v: %q", err, &out)
	}
}

func TestTable(t *testing.T) {
	table := NewTable("NAME", "MESSAGE", "NOTE")
	table.Row("日本", "one\ntwo and a long way further", "")
	table.Row("x", "y", "z")
	for width, want := range map[int]string{
		0:  "NAME  MESSAGE                          NOTE\n日本  one\\ntwo and a long way further\nx     y                                z\n",
		30: "NAME  MESSAGE             NOTE\n日本  one\\ntwo and a lo…\nx     y                   z\n",
	} {
		var out strings.Builder
		table.MaxWidth = width
		if err := table.Print(&out); err != nil || out.String() != want {
			t.Errorf("at width %d: %v\n%swant\n%s", width, err, &out, want)
		}
	}
}
