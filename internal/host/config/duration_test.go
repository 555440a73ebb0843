package config

import (
	"testing"
	"time"
)

func TestParseDuration(t *testing.T) {
	const day = 24 * time.Hour
	for s, want := range map[string]time.Duration{"0": 0, "30d": 30 * day, "1W 2d 3h": 9*day + 3*time.Hour, "1.5d": 36 * time.Hour, "250ms": time.Second / 4, "999999999d": 1<<63 - 1} {
		if got, err := ParseDuration(s); err != nil || got != want {
			t.Errorf("ParseDuration(%q) = %v, %v", s, got, err)
		}
	}
	for _, s := range []string{"", "30", "-1d", "d", "nand", "1d-5h", "3 days"} {
		if got, err := ParseDuration(s); err == nil {
			t.Errorf("ParseDuration(%q) = %v", s, got)
		}
	}
}
