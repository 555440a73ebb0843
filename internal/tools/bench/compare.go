package main

import (
	"fmt"
	"slices"
	"time"
)

// side measures one round of something: a time in seconds, or a rate.
type side func() float64

// interleave measures the sides in turns, starting with another each round.
// A nil side, such as a peer that isn't installed, has no samples.
func interleave(rounds int, sides ...side) [][]float64 {
	samples := make([][]float64, len(sides))
	for round := range rounds {
		for n := range sides {
			if i := (round + n) % len(sides); sides[i] != nil {
				samples[i] = append(samples[i], sides[i]())
			}
		}
	}
	return samples
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func timed(work func()) float64 {
	began := time.Now()
	work()
	return time.Since(began).Seconds()
}

// medianOf times some work count times.
func medianOf(count int, work func()) float64 {
	times := make([]float64, count)
	for i := range times {
		times[i] = timed(work)
	}
	return median(times)
}

// target is a bound on a ratio or an amount.
type target struct {
	text  string
	holds func(float64) bool
}

func atMost(bound float64, unit string) target {
	return target{fmt.Sprintf("≤ %v%s", bound, unit), func(v float64) bool { return v <= bound }}
}

func atLeast(bound float64) target {
	return target{fmt.Sprintf("≥ %v×", bound), func(v float64) bool { return v >= bound }}
}

var (
	aheadInTime = target{"ahead", func(v float64) bool { return v < 1 }}
	aheadInRate = target{"ahead", func(v float64) bool { return v > 1 }}
	// forScale marks a row that shows how much of another row's distance is the machine's.
	forScale = target{text: "for scale"}
)

func (t target) verdict(value float64) string {
	switch {
	case t.holds == nil:
		return ""
	case t.holds(value):
		return "met"
	}
	misses++
	return "**missed**"
}

func millis(seconds float64) string {
	if seconds >= 0.9995 {
		return fmt.Sprintf("%.3g s", seconds)
	}
	return fmt.Sprintf("%.3g ms", seconds*1000)
}

func perSecond(rate float64) string { return fmt.Sprintf("%.0f/s", rate) }

// row prints the median and the range of the rounds' ratios.
func row(work, beside string, ours, theirs []float64, show func(float64) string, goal target) {
	if len(theirs) == 0 {
		fmt.Printf("| %s | %s | %s: not installed | | %s | not measured |\n", work, show(median(ours)), beside, goal.text)
		return
	}
	ratios := make([]float64, len(ours))
	for i := range ours {
		ratios[i] = ours[i] / theirs[i]
	}
	fmt.Printf("| %s | %s | %s: %s | %.2f× (%.2f–%.2f) | %s | %s |\n", work, show(median(ours)), beside, show(median(theirs)),
		median(ratios), slices.Min(ratios), slices.Max(ratios), goal.text, goal.verdict(median(ratios)))
}

// amount prints a figure that has a bound of its own.
func amount(work string, value float64, unit string, goal target) {
	fmt.Printf("| %s | %.3g%s | | | %s | %s |\n", work, value, unit, goal.text, goal.verdict(value))
}
