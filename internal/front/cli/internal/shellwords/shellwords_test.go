package shellwords

import (
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func awkwardWords() []string {
	pieces := []string{"a", " ", "'", `"`, `\`, "$HOME", "`", "\n", "*", "~", "#", "%s", "é", "\xff", "\xc3", "\ufffd", "=", "{a,b}", "!", "\\c"}
	random := rand.New(rand.NewPCG(1, 2))
	words := make([]string, 200)
	for i := range words {
		for range random.IntN(5) {
			words[i] += pieces[random.IntN(len(pieces))]
		}
	}
	return words
}

func TestTheShellReadsBackWhatWasJoined(t *testing.T) {
	words := awkwardWords()
	line := Join(append([]string{"printf", `%s\0`}, words...))
	out, err := exec.Command("/bin/sh", "-c", line).Output()
	if want := strings.Join(words, "\x00") + "\x00"; err != nil || string(out) != want || !utf8.ValidString(line) {
		t.Errorf("%v: %q gave\n%q, want\n%q", err, line, out, want)
	}
	for first, want := range map[string]string{"A=1": "'A=1' B=2", "if": "'if' B=2", "ls": "ls B=2"} {
		if got := Join([]string{first, "B=2"}); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestSplitUndoesJoin(t *testing.T) {
	words := slices.DeleteFunc(awkwardWords(), func(w string) bool { return !utf8.ValidString(w) })
	if got, err := Split(Join(words)); err != nil || !slices.Equal(got, words) {
		t.Errorf("%v: got %q, want %q", err, got, words)
	}
	if got, _ := Split(` a\ b  "c \"d\" \n" `); !slices.Equal(got, []string{"a b", `c "d" \n`}) {
		t.Errorf("got %q", got)
	}
	if _, err := Split(`it's`); err == nil {
		t.Error("an open quote was accepted")
	}
}
