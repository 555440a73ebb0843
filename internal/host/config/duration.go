package config

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"
)

// ParseDuration is time.ParseDuration with days and weeks, and nothing negative.
func ParseDuration(s string) (time.Duration, error) {
	const day = 24 * time.Hour
	mistake := errors.New("write a time with its unit, such as 90s, 10m, 1h30m or 30d")
	s = strings.ToLower(strings.Join(strings.Fields(s), ""))
	var total float64
	rest := s
	for _, unit := range []struct {
		letter string
		length time.Duration
	}{{"w", 7 * day}, {"d", day}} {
		if count, after, found := strings.Cut(rest, unit.letter); found {
			n, err := strconv.ParseFloat(count, 64)
			if err != nil || !(n >= 0) {
				return 0, mistake
			}
			total, rest = total+n*float64(unit.length), after
		}
	}
	if rest != "" || s == "" {
		d, err := time.ParseDuration(rest)
		if err != nil || d < 0 {
			return 0, mistake
		}
		total += float64(d)
	}
	if total >= math.MaxInt64 {
		return math.MaxInt64, nil
	}
	return time.Duration(total), nil
}
