package watch

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/runtimehost/runtime-host/internal/termtext"
	"github.com/runtimehost/runtime-host/protocol"
)

func output(stream, text string) protocol.Event {
	return protocol.Event{Body: &protocol.Output{Stream: stream, Text: text}}
}

func asking(id string) *question {
	return &question{Interaction: protocol.Interaction{InteractionID: id}}
}

func TestAnswerGuard(t *testing.T) {
	var g answerGuard
	now := time.Now()
	expect := func(after time.Duration, q *question, want bool, what string) {
		t.Helper()
		now = now.Add(after)
		g.drawn(q, now)
		if g.pressed("y", now); g.armed(now) != want {
			t.Fatalf("%s: answered is %v", what, !want)
		}
	}
	expect(0, nil, false, "no question")
	expect(time.Minute, asking("a"), true, "a first question")
	expect(time.Minute, asking("b"), false, "one that takes its place")
	expect(settleTime/2, asking("b"), false, "too soon")
	expect(settleTime/2, asking("b"), true, "once it has settled")
	expect(time.Second, nil, false, "a gap")
	expect(time.Second, asking("c"), false, "one that follows a gap")
	for range 100 {
		expect(repeatTime/2, asking("c"), false, "a held key")
	}
}

func TestLettersAnswerOnlyOnce(t *testing.T) {
	q := asking("a")
	q.Options = []protocol.InteractionOption{{Kind: protocol.OptionAllowAlways}, {Kind: protocol.OptionRejectAlways}}
	for key, want := range map[string]bool{"y": false, "n": false, "2": true, "3": false} {
		if _, ok := q.option(key); ok != want {
			t.Errorf("%s chooses an option: %v", key, ok)
		}
	}
}

func TestTranscriptIsTheSameHoweverItIsCut(t *testing.T) {
	text := []rune("a\r\n\x1b[1mbold\x1b[m\t世界\n1%\r2%\r\n\n" + strings.Repeat("界", maxLineBytes) + "\nend")
	var whole transcript
	whole.apply(output("stdout", string(text)))
	want := strings.Join(lastRows(whole.lines, 20, 5000), "\n")
	if !strings.HasPrefix(strings.ReplaceAll(want, " ", ""), "a\nbold世界\n2%\n\n界") || strings.Count(want, "界") != maxLineBytes+1 {
		t.Fatalf("got %.200q", want)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 3 {
		var pieces transcript
		for rest := text; len(rest) > 0; {
			n := min(1+random.IntN(5), len(rest))
			pieces.apply(output("stdout", string(rest[:n])))
			rest = rest[n:]
		}
		if got := strings.Join(lastRows(pieces.lines, 20, 5000), "\n"); got != want {
			t.Fatalf("got %.200q", got)
		}
	}
}

func TestTranscriptIsBounded(t *testing.T) {
	for _, piece := range []string{"y\n", strings.Repeat("no line end", 20), strings.Repeat("x", 500) + "\n", "\r"} {
		var tr transcript
		for range 4 {
			tr.apply(output("stdout", strings.Repeat(piece, 2000)))
		}
		size := 0
		for _, l := range tr.lines {
			size += len(l.text)
		}
		if len(tr.lines) > maxLines || size > maxTotalBytes+maxLineBytes || size != tr.bytes {
			t.Errorf("%.12q: %d lines, %d bytes, counted as %d", piece, len(tr.lines), size, tr.bytes)
		}
	}
}

func TestEveryFrameFitsItsWindow(t *testing.T) {
	const text = "wide 世界 \x1b[31m\ttext 👍🏽 and\nmore of it "
	m := newModel(t.Context(), Options{}, &link{changed: make(signal, 1)})
	var sessions []protocol.Summary
	for i := range 40 {
		sessions = append(sessions, protocol.Summary{Session: protocol.Session{SessionID: fmt.Sprint(i), Name: strings.Repeat(text, i%3)}, Queued: i * 250})
	}
	m.list.set(sessions)
	var tr transcript
	tr.apply(output("message", strings.Repeat(text, 50)))
	call, _ := json.Marshal(map[string]string{"title": strings.Repeat(text, 9)})
	options := []protocol.InteractionOption{{Name: text}, {Name: text + text}}

	random := rand.New(rand.NewPCG(3, 4))
	keys := []tea.Msg{tea.PasteMsg{Content: text}}
	for _, code := range []rune{tea.KeyEscape, tea.KeyEscape, tea.KeyTab, tea.KeyEnter, tea.KeyUp, tea.KeyDown, tea.KeyLeft, tea.KeyPgUp, tea.KeyPgDown, tea.KeyBackspace} {
		keys = append(keys, tea.KeyPressMsg{Code: code})
	}
	for _, letter := range "?/aGgvyxXsedJKpzq" {
		keys = append(keys, tea.KeyPressMsg{Code: letter, Text: string(letter)})
	}
	for i := range 600 {
		if i%25 == 0 {
			m.list.setFilter("")
			m.chooseAt(random.IntN(40))
			m.session.lines, m.session.snapshot.Turn = tr.lines, &protocol.Turn{}
			m.session.snapshot.Queue.Followup = make([]protocol.Entry, random.IntN(30))
			m.session.snapshot.Interactions = []protocol.Interaction{{ToolCall: call, Options: options}}[:random.IntN(2)]
			m.session.noteQuestion()
		}
		width, height := 1+random.IntN(130), 1+random.IntN(30)
		m.Update(tea.WindowSizeMsg{Width: width, Height: height})
		m.Update(keys[random.IntN(len(keys))])
		view := m.View()
		rows := strings.Split(termtext.Plain(view.Content), "\n")
		for _, row := range rows {
			if len(rows) != height || termtext.Width(row) != width || view.Cursor != nil && view.Cursor.X >= width {
				t.Fatalf("step %d, %d×%d, cursor %v:\n%s", i, width, height, view.Cursor, strings.Join(rows, "|\n"))
			}
		}
	}
}
