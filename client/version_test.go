package client

import "testing"

func TestVersionsCompareAsSemver(t *testing.T) {
	for _, c := range []struct {
		version, than string
		want          bool
	}{
		{"0.10.0", "0.9.0", true}, {"v1.0.0", "1.0.0-rc.1", true}, {"1.0.0-rc.10", "1.0.0-rc.9", true},
		{"1.0.0", "1.0.0", false}, {"1.0.0+b", "1.0.0+a", false}, {"1.0.0-rc.1", "1.0.0", false},
		{"dev", "1.0.0", false}, {"1.0.0", "dev", false}, {"", "", false},
	} {
		if got := isNewer(c.version, c.than); got != c.want {
			t.Errorf("isNewer(%q, %q) = %v", c.version, c.than, got)
		}
	}
}
