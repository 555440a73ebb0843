package formtext_test

import (
	"strings"
	"testing"

	"github.com/runtimehost/runtime-host/internal/formtext"
	"github.com/runtimehost/runtime-host/protocol"
)

func TestWhatIsTypedBecomesTheFieldsValueOrSaysWhatIsWrong(t *testing.T) {
	fields := map[string]protocol.FormField{}
	for _, field := range (protocol.Interaction{Schema: []byte(`{"required":["port"],"properties":{
		"port":{"type":"integer","minimum":1,"maximum":65535}, "ratio":{"type":"number","default":0.5}, "sure":{"type":"boolean"},
		"name":{"type":"string","pattern":"^[a-zé]+$","maxLength":3}, "workers":{"type":"string","enum":["2","4","8"]},
		"level":{"type":"string","oneOf":[{"const":"q","title":"Quiet"},{"const":"l","title":"Loud"}]},
		"tags":{"type":"array","maxItems":2,"items":{"enum":["a","b","c, d"]}}}}`)}).Form() {
		fields[field.Name] = field
	}
	for _, c := range []struct{ field, typed, want string }{
		{"port", " 8080\r", "8080"}, {"port", "", "is missing"}, {"port", "1.5", "a whole number"}, {"port", "many", "a whole number"}, {"port", "70000", "at most 65535"},
		{"ratio", "", "0.5"}, {"ratio", ".25", "0.25"}, {"ratio", "NaN", "must be a number"},
		{"sure", "YES", "true"}, {"sure", "n", "false"}, {"sure", "perhaps", "true or false"},
		{"name", "ééé", `"ééé"`}, {"name", "abcd", "at most 3 characters"}, {"name", "A", "must match"},
		{"workers", "2", `"2"`}, {"workers", "3", "use one of: 2, 4, 8"},
		{"level", "2", `"l"`}, {"level", "quiet", `"q"`}, {"level", "3", "use one of: q, l"},
		{"tags", "2, A,2", `["b","a"]`}, {"tags", "c, d", `["c, d"]`}, {"tags", "1,2,3", "at most 2 items"},
	} {
		value, err := formtext.Parse(fields[c.field], c.typed)
		if err == nil && string(value) != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q in %s gives %s, %v; want %s", c.typed, c.field, value, err, c.want)
		}
	}
}
