package protocol

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/runtimehost/runtime-host/protocol/internal/codec"
)

func packed(t *testing.T, text string) Raw {
	t.Helper()
	raw, err := codec.FromJSON(nil, []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return raw
}

const submitStart = `{"originHostEpoch":"e","sessionId":"0A000000-0000-4000-8000-000000000000","messageId":"m","placement":"next_turn",`

func TestABadInputIsRefusedByTheNameOfItsField(t *testing.T) {
	attachment := `"content":{"text":"","attachments":[{"kind":"file","name":"n","mimeType":"m","bytes":%,"ref":{"kind":"workspace_file","relativePath":"@"}}]}}`
	attach := func(bytes, path string) string { return strings.NewReplacer("%", bytes, "@", path).Replace(attachment) }
	for rest, want := range map[string]string{
		`"content":null}`:                                        "content is missing",
		`"content":{"text":""}}`:                                 "content.text is empty",
		`"content":{"text":7}}`:                                  "content.text must be a string, not a number",
		`"content":{"text":"x","quotes":[null]}}`:                "content.quotes[0] must be a map, not nil",
		`"content":{"text":"x"},"colour":1}`:                     "colour is unknown",
		`"content":{"text":"x"},"expectedTurnId":""}`:            "expectedTurnId is",
		`"content":{"text":"x"},"env":{"A=B":""}}`:               `env has the name "A=B"`,
		`"content":{"text":"x"},"umask":512}`:                    "umask is 512",
		`"content":{"text":"x"},"terminal":{"cols":0,"rows":1}}`: "terminal.cols is 0",
		attach("1.5", "a"):                                       "content.attachments[0].bytes is 1.5",
		attach("-1", "a"):                                        "content.attachments[0].bytes is -1",
		attach("1", "a/../../b"):                                 "content.attachments[0].ref.relativePath",
		attach("1", "/etc"):                                      "content.attachments[0].ref.relativePath",
	} {
		_, err := OpSubmit.DecodeInput(packed(t, submitStart+rest))
		if !errors.Is(err, ErrInvalidRequest) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", rest, err, want)
		}
	}
}

// Ledgers hold fingerprints, so these values are part of the format.
func TestAFingerprintFollowsMeaningAndNeverChanges(t *testing.T) {
	for rest, want := range map[string]string{
		`"content":{"text":"x"}}`: "e645de745021775021eb3ea3e171033b",
		`"env":{"A":"b"},"expectedTurnId":null,"content":{"quotes":[],"displayText":"x","text":"x"}}`: "e645de745021775021eb3ea3e171033b",
		`"content":{"text":"x"},"umask":63,"mergeStreams":true}`:                                      "e645de745021775021eb3ea3e171033b",
		`"content":{"text":"x","displayText":"y"}}`:                                                   "0ee794c89907cd174f5ba408e57e7865",
	} {
		in, err := OpSubmit.DecodeInput(packed(t, submitStart+rest))
		if err != nil || Fingerprint(in) != want {
			t.Errorf("%s: got %s, %v; want %s", rest, Fingerprint(in), err, want)
		}
	}
	if Fingerprint(&QueueRetractInput{}) == Fingerprint(&QueueRetractInput{EntryIDs: []string{}}) {
		t.Error("all entries and none have one fingerprint")
	}
}

func TestEveryEnumOfAnInputIsChecked(t *testing.T) {
	var visit func(where string, typ reflect.Type)
	visit = func(where string, typ reflect.Type) {
		switch typ.Kind() {
		case reflect.Pointer, reflect.Slice:
			visit(where, typ.Elem())
		case reflect.Struct:
			for _, f := range reflect.VisibleFields(typ) {
				if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" {
					visit(where+"."+name, f.Type)
				}
			}
		case reflect.String:
			// An unknown kind of channel is not_found, which is the hub's to say.
			if _, isEnum := typ.MethodByName("Values"); isEnum && choices()[typ] == nil && where != "channel.create.kind" {
				t.Errorf("%s takes any %s", where, typ)
			}
		}
	}
	for _, op := range Operations() {
		visit(op.Name, op.Input)
	}
}

// The first release rounded these numbers, and ledgers hold the result.
func TestAServersMetaKeepsItsReleasedFingerprint(t *testing.T) {
	in, err := OpSessionCreate.DecodeInput(packed(t, `{"backend":{"kind":"acp","command":["a"],"mcpServers":[{"name":"n","url":"u",
		"_meta":{"z":"<é>","a":[12345678901234567890,1e21,1e15,1e-7,-0.0,0.5,9007199254740993]}}]}}`))
	if want := "b4c51db0f36a4785a0fa7cb65816cdf8"; err != nil || Fingerprint(in) != want {
		t.Errorf("got %s, %v; want %s", Fingerprint(in), err, want)
	}
}
