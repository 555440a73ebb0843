package storage

import (
	"strconv"
	"strings"
)

// SegmentOf returns the first seq of a segment, given its file's name.
func SegmentOf(name string) (first int64, ok bool) {
	first, err := strconv.ParseInt(strings.TrimSuffix(name, segmentSuffix), 10, 64)
	return first, err == nil && first > 0 && name == segmentName(first)
}
