package flagval

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
)

// ParseSize reads a number of bytes. K, M and G are powers of 1024.
func ParseSize(s string) (int64, error) {
	s = strings.ToLower(strings.ReplaceAll(s, " ", ""))
	digits := strings.TrimRight(s, "kmgib")
	shift := slices.Index([]string{"", "k", "m", "g"}, strings.TrimSuffix(strings.TrimSuffix(s[len(digits):], "b"), "i"))
	n, err := strconv.ParseFloat(digits, 64)
	if size := n * math.Pow(1024, float64(shift)); err == nil && shift >= 0 && size >= 0 && size < 1<<53 {
		return int64(size), nil
	}
	return 0, errors.New("write a size such as 500K, 16M or 1G")
}
