package flagval

import "testing"

func TestSizes(t *testing.T) {
	for s, want := range map[string]int64{"0": 0, "100": 100, "100B": 100, "2k": 2048, "1.5 MiB": 3 << 19, "1GB": 1 << 30} {
		if got, err := ParseSize(s); err != nil || got != want {
			t.Errorf("parseSize(%q) = %v, %v", s, got, err)
		}
	}
	for _, s := range []string{"", "M", "-1", "1kk", "1e99", "nan"} {
		if got, err := ParseSize(s); err == nil {
			t.Errorf("parseSize(%q) = %v", s, got)
		}
	}
}
