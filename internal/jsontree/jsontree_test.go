package jsontree_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/runtimehost/runtime-host/internal/jsontree"
)

func randomText(r *rand.Rand) string {
	var text strings.Builder
	for range r.IntN(6) {
		text.WriteString([]string{"a", "é", "è", "🙂", "🙃", "\n", strings.Repeat("漢字", 20)}[r.IntN(7)])
	}
	return text.String()
}

func randomTree(r *rand.Rand, depth int) any {
	switch kind := r.IntN(6); {
	case kind == 0 && depth > 0:
		list := []any{}
		for range r.IntN(3) {
			list = append(list, randomTree(r, depth-1))
		}
		return list
	case kind <= 2 && depth > 0:
		object := map[string]any{}
		for range r.IntN(3) {
			object[[]string{"", "a/b", "~1"}[r.IntN(3)]] = randomTree(r, depth-1)
		}
		return object
	case kind == 3:
		return []any{nil, true, json.Number("12345678901234567890"), json.Number("0.5")}[r.IntN(4)]
	}
	return randomText(r)
}

func TestApplyingTheEditsGivesTheNewValue(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	old := json.RawMessage(`""`)
	edited := map[string]any{"v": ""}
	for range 20_000 {
		now := jsontree.Format([]any{randomTree(r, 3)})
		for _, edit := range jsontree.Diff("/v", jsontree.Parse(old), jsontree.Parse(now)) {
			if string(edit.Value) == "null" || !jsontree.Apply(edited, edit) {
				t.Fatalf("from %s to %s, this edit is of no use: %+v", old, now, edit)
			}
		}
		if got := jsontree.Format(edited["v"]); string(got) != string(now) {
			t.Fatalf("from %s to %s gives %s", old, now, got)
		}
		old = now
	}
}

func TestEditsGrowWithTheOutputHoweverAnAgentWrapsIt(t *testing.T) {
	for name, show := range map[string]func(string) any{
		"plain":  func(all string) any { return all },
		"fenced": func(all string) any { return "```\n" + all + "```" },
		"window": func(all string) any { return "...\n\n" + all[max(0, len(all)-3000):] },
		"framed": func(all string) any { return fmt.Sprintf("%d bytes\n%s\nafter %d ms", len(all), all, 7*len(all)) },
		"blocks": func(all string) any { return strings.SplitAfter(all, "\n") },
		"timed":  func(all string) any { return map[string]any{"output": all, "ms": len(all)} },
	} {
		all, cost := "", 0
		var old any
		edited := map[string]any{}
		for n := range 300 {
			all += fmt.Sprintf("line %0194d\n", n*7919)
			now := jsontree.Parse(jsontree.Format(show(all)))
			for _, edit := range jsontree.Diff("/v", old, now) {
				jsontree.Apply(edited, edit)
				cost += len(edit.Text) + len(edit.Value)
			}
			old = now
		}
		if cost > 2*len(all) || string(jsontree.Format(edited["v"])) != string(jsontree.Format(old)) {
			t.Errorf("%s: %d bytes took %d in edits, and end as %.80s", name, len(all), cost, jsontree.Format(edited["v"]))
		}
	}
}

func TestMergeKeepsWhatIsNotReplaced(t *testing.T) {
	got := jsontree.Merge([]byte(`{"a":{"b":12345678901234567890,"c":[1]},"d":"<"}`), []byte(`{"a":{"c":[2]},"e":null}`))
	if want := `{"a":{"b":12345678901234567890,"c":[2]},"d":"<","e":null}`; string(got) != want {
		t.Errorf("got %s", got)
	}
}
