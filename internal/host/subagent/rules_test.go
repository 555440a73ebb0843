package subagent

import "testing"

func TestAGlobCoversOnlyWhatItIsSureToMatch(t *testing.T) {
	for _, c := range []struct {
		wide, narrow string
		want         bool
	}{
		{"*", "[a-z]?", true},
		{"team-*", "team-a", true},
		{"team-*", "team-a*", true},
		{"team-*", "team-?", true},
		{"w[0-9]", "w[0-9]", true},
		{"w[0-9]", "w3", true},
		{"team-*", "team*", false},
		{"team-*", "*", false},
		{"w?", "w*", false},
		{"*a*", "[ab]", false},
		{"w[*]", "w*", false},
	} {
		if got := covers(c.wide, c.narrow); got != c.want {
			t.Errorf("covers(%q, %q) = %v", c.wide, c.narrow, got)
		}
	}
}
