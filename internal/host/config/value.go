package config

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// value is a part of the file. Its methods convert it, or note why they can't.
type value struct {
	data     any
	key      string // its own
	name     string // from the top, as hooks[0].command
	at       *place
	mistakes *[]*Mistake
}

func (v value) fail(format string, args ...any) {
	*v.mistakes = append(*v.mistakes, &Mistake{Line: v.at.line, Problem: v.name + " " + fmt.Sprintf(format, args...)})
}

func (v value) mismatch(wanted string) {
	found := "a date or time"
	switch v.data.(type) {
	case string:
		found = "text"
	case int64:
		found = "a number"
	case float64:
		found = "a decimal number"
	case bool:
		found = "true or false"
	case []any:
		found = "a list"
	case map[string]any:
		found = "a table"
	}
	v.fail("is %s; write %s", found, wanted)
}

// entries lists a table in the file's order.
func (v value) entries(wanted string) ([]value, bool) {
	table, ok := v.data.(map[string]any)
	if !ok {
		v.mismatch(wanted)
	}
	var entries []value
	for key, data := range table {
		name := key
		if !isID(key) {
			name = strconv.Quote(key)
		}
		if v.name != "" {
			name = v.name + "." + name
		}
		entries = append(entries, value{data, key, name, v.at.child(key), v.mistakes})
	}
	slices.SortFunc(entries, func(a, b value) int { return cmp.Or(a.at.line-b.at.line, cmp.Compare(a.key, b.key)) })
	return entries, ok
}

// fields picks a table's known keys, however they are spelled: idle_exit, idle-exit, idleExit.
func (v value) fields(wanted string, known ...string) (map[string]value, bool) {
	fold := strings.NewReplacer("_", "", "-", "")
	fields := map[string]value{}
	entries, ok := v.entries(wanted)
	for _, entry := range entries {
		i := slices.IndexFunc(known, func(key string) bool { return strings.EqualFold(fold.Replace(key), fold.Replace(entry.key)) })
		if i < 0 {
			entry.fail("is not a setting; %s takes %s", cmp.Or(v.name, "the top of the file"), strings.Join(known, ", "))
		} else if first, twice := fields[known[i]]; twice {
			entry.fail("is already set on line %d; keep one of the two", first.at.line)
		} else {
			fields[known[i]] = entry
		}
	}
	return fields, ok
}

func (v value) items(wanted string) ([]value, bool) {
	list, ok := v.data.([]any)
	if !ok {
		v.mismatch(wanted)
	}
	items := make([]value, len(list))
	for i, data := range list {
		index := strconv.Itoa(i)
		items[i] = value{data, index, v.name + "[" + index + "]", v.at.child(index), v.mistakes}
	}
	return items, ok
}

func (v value) text() (string, bool) {
	s, ok := v.data.(string)
	if !ok {
		v.mismatch("it in double quotes")
	} else if strings.ContainsRune(s, 0) {
		v.fail("holds a NUL character; take it out")
		return "", false
	}
	return s, ok
}

func (v value) count() *int {
	n, ok := v.data.(int64)
	if !ok {
		v.mismatch("a whole number without quotes, such as 4")
	} else if n < 0 || n > math.MaxInt32 {
		v.fail("is %d; write a number from 0 to %d", n, math.MaxInt32)
	}
	return new(int(n))
}

func (v value) duration() *time.Duration {
	const wanted = `a time with its unit, in quotes, such as "90s", "10m" or "1h30m"`
	s, ok := v.data.(string)
	d, err := ParseDuration(s)
	switch {
	case v.data == int64(0): // the one number that needs no unit
	case !ok:
		v.mismatch(wanted)
	case err != nil:
		v.fail("is %q; write %s", s, wanted)
	}
	return &d
}

func (v value) command() []string {
	items, ok := v.items(`a list of the program and its arguments, such as ["my-program", "--flag"], or ["sh", "-c", "…"] for a line of shell`)
	if ok && (len(items) == 0 || items[0].data == "") {
		v.fail(`names no program; write it as ["my-program", "--flag"]`)
	}
	command := make([]string, len(items))
	for i, item := range items {
		if command[i], _ = item.text(); i == 0 {
			command[0] = expandHome(command[0])
		}
	}
	return command
}
