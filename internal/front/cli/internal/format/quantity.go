package format

import (
	"fmt"
	"time"

	"github.com/runtimehost/runtime-host/protocol"
)

const day = 24 * time.Hour

// Duration shows a length of time as people would say it.
func Duration(d time.Duration) string {
	switch d = max(d, 0); {
	case d < time.Second:
		return d.Round(time.Millisecond).String()
	case d < time.Minute:
		return d.Round(100 * time.Millisecond).String()
	case d < time.Hour:
		return fmt.Sprintf("%dm%02ds", d/time.Minute, d%time.Minute/time.Second)
	case d < 2*day:
		return fmt.Sprintf("%dh%02dm", d/time.Hour, d%time.Hour/time.Minute)
	}
	return fmt.Sprintf("%dd", d/day)
}

// Ago is how long ago t was, such as "5m ago". It is empty for the zero time.
func Ago(t time.Time) string {
	switch d := time.Since(t); {
	case t.IsZero():
		return ""
	case d < time.Minute:
		return fmt.Sprintf("%ds ago", max(d, 0)/time.Second)
	case d < time.Hour:
		return fmt.Sprintf("%dm ago", d/time.Minute)
	case d < 2*day:
		return fmt.Sprintf("%dh ago", d/time.Hour)
	default:
		return Duration(d) + " ago"
	}
}

// Limit shows a time limit in milliseconds, where 0 is none.
func Limit(ms int64) string {
	if ms == 0 {
		return "none"
	}
	return protocol.Millis(ms).String()
}

// Size shows a number of bytes roughly, such as "1.5 MiB".
func Size(bytes int64) string {
	if bytes < 1<<10 {
		return fmt.Sprintf("%d B", bytes)
	}
	size, units := float64(bytes)/(1<<10), "KMGTPE"
	for ; size >= 1<<10; size /= 1 << 10 {
		units = units[1:]
	}
	return fmt.Sprintf("%.1f %ciB", size, units[0])
}
