package protocol_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/runtimehost/runtime-host/protocol"
)

// FuzzFrame holds the decoding of a peer's bytes to the msgpack library's reading of them.
func FuzzFrame(f *testing.F) {
	for _, frame := range []protocol.Frame{
		&protocol.Hello{ProtocolMin: 1, ProtocolMax: 300, ClientName: "é"},
		&protocol.Request{RequestID: "a", Operation: "host.status"},
		&protocol.Request{RequestID: 70_000, Operation: "x", Input: json.RawMessage(`{"a":[1.5,null,{"b":true}],"c":-9}`)},
		&protocol.Response{RequestID: 1, Error: protocol.Errorf(protocol.ErrNotFound, "no")},
		&protocol.EventFrame{Event: protocol.Event{Body: &protocol.TurnAdmitted{SourceMessages: make([]protocol.SourceMessage, 1)}}},
	} {
		body, err := protocol.AppendFrame(nil, frame)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(body)
	}
	const request = "\x83\xa4kind\xa7request\xa9requestId"
	f.Add([]byte(request + "\x01\xa5input\xdd\xff\xff\xff\xff"))
	f.Add([]byte(request + "\xcb\x40\x00\x00\x00\x00\x00\x00\x00\xa5input\xd4\x00\x00"))
	f.Add([]byte(request + "\x01\xa5input" + strings.Repeat("\x91", 31) + "\x00"))
	f.Add([]byte(request + "\x01\xa5input" + strings.Repeat("\x91", 32) + "\x00"))
	f.Add([]byte(request + "\x01\xa5input\x82\xa1a\x01\xd9\x01a\x02"))

	f.Fuzz(func(t *testing.T, body []byte) {
		if frame, err := protocol.DecodeHostFrame(body); err == nil && frame != nil {
			if event, ok := frame.(*protocol.EventFrame); ok {
				new(protocol.Snapshot).Apply(event.Event)
			}
		}
		frame, err := protocol.DecodeClientFrame(body)
		if err != nil {
			wantRefusal(t, err, protocol.ErrInvalidFrame)
			return
		}
		reader := bytes.NewReader(body)
		if err := wellFormed(msgpack.NewDecoder(reader), 1); err != nil || reader.Len() > 0 {
			t.Fatalf("accepted with %d bytes left over: %v", reader.Len(), err)
		}
		for _, spoiled := range [][]byte{body[:len(body)-1], append(slices.Clone(body), 0)} {
			if _, err := protocol.DecodeClientFrame(spoiled); err == nil {
				t.Fatalf("%x is accepted too", spoiled)
			}
		}
		encoded, err := protocol.AppendFrame(nil, frame)
		if err != nil {
			t.Fatal(err)
		}
		if again, err := protocol.DecodeClientFrame(encoded); err != nil || !reflect.DeepEqual(frame, again) {
			t.Fatalf("%#v came back as %#v: %v", frame, again, err)
		}
	})
}

// wellFormed is a second, plain reading of the rules on nesting and keys.
func wellFormed(d *msgpack.Decoder, depth int) error {
	code, err := d.PeekCode()
	if err != nil {
		return err
	}
	isMap, isArray := code&0xf0 == 0x80 || code == 0xde || code == 0xdf, code&0xf0 == 0x90 || code == 0xdc || code == 0xdd
	var n int
	switch {
	case !isMap && !isArray:
		return d.Skip()
	case depth > protocol.MaxNesting:
		return errors.New("nested too deeply")
	case isMap:
		n, err = d.DecodeMapLen()
	default:
		n, err = d.DecodeArrayLen()
	}
	for seen := map[string]bool{}; n > 0 && err == nil; n-- {
		if isMap {
			key, err := d.DecodeString()
			if err != nil || seen[key] {
				return errors.Join(err, errors.New("a bad or repeated key"))
			}
			seen[key] = true
		}
		err = wellFormed(d, depth+1)
	}
	return err
}

// wantRefusal also checks that no input makes the message long or unprintable as UTF-8.
func wantRefusal(t *testing.T, err error, codes ...protocol.Code) {
	t.Helper()
	refusal := protocol.AsError(err)
	if !slices.Contains(codes, refusal.Code) || refusal.Message == "" || len(refusal.Message) > 2048 || !utf8.ValidString(refusal.Message) {
		t.Fatalf("refused with %q", err)
	}
}

type fuzzedInput struct {
	protocol.Operation
	decode func(protocol.Raw) (any, error)
}

func inputOf[I, R any](op protocol.Op[I, R]) fuzzedInput {
	return fuzzedInput{op.Operation, func(raw protocol.Raw) (any, error) { return op.DecodeInput(raw) }}
}

var fuzzedInputs = []fuzzedInput{
	inputOf(protocol.OpHostStatus), inputOf(protocol.OpHostShutdown), inputOf(protocol.OpHostRestart),
	inputOf(protocol.OpHostSubscribe), inputOf(protocol.OpSessionSpawn), inputOf(protocol.OpAgentBind),
	inputOf(protocol.OpAgentUnbind), inputOf(protocol.OpMailSend), inputOf(protocol.OpMailCheck),
	inputOf(protocol.OpMailAck), inputOf(protocol.OpChannelCreate), inputOf(protocol.OpChannelPost),
	inputOf(protocol.OpChannelRead), inputOf(protocol.OpChannelClose), inputOf(protocol.OpChannelList),
	inputOf(protocol.OpHubPrune), inputOf(protocol.OpQueueRetract), inputOf(protocol.OpQueueReorder),
	inputOf(protocol.OpQueueEdit), inputOf(protocol.OpQueuePause), inputOf(protocol.OpQueueResume),
	inputOf(protocol.OpSessionCreate), inputOf(protocol.OpSessionQuery), inputOf(protocol.OpSessionList),
	inputOf(protocol.OpSessionEvents), inputOf(protocol.OpSessionRemove), inputOf(protocol.OpSessionUpdate),
	inputOf(protocol.OpSessionPark), inputOf(protocol.OpSessionRevive), inputOf(protocol.OpSessionKill),
	inputOf(protocol.OpInteractionAnswer), inputOf(protocol.OpSubscriptionOpen), inputOf(protocol.OpSubscriptionClose),
	inputOf(protocol.OpHostSummaries), inputOf(protocol.OpQueueRead),
	inputOf(protocol.OpTurnLend), inputOf(protocol.OpTerminalInput), inputOf(protocol.OpTerminalResize),
	inputOf(protocol.OpTerminalScreen), inputOf(protocol.OpTerminalAttach),
	inputOf(protocol.OpJobUpdate), inputOf(protocol.OpJobCancel), inputOf(protocol.OpTaskAbandon), inputOf(protocol.OpJobTasksCreate), inputOf(protocol.OpJobOutput),
	inputOf(protocol.OpJobCreate), inputOf(protocol.OpJobQuery), inputOf(protocol.OpJobList),
	inputOf(protocol.OpJobWait), inputOf(protocol.OpTaskCreate), inputOf(protocol.OpTaskDispatch),
	inputOf(protocol.OpTaskReport), inputOf(protocol.OpTaskQuery), inputOf(protocol.OpTaskCurrent),
	inputOf(protocol.OpTurnStart), inputOf(protocol.OpSubmit), inputOf(protocol.OpMessageQuery),
	inputOf(protocol.OpTurnQuery), inputOf(protocol.OpTurnWait), inputOf(protocol.OpTurnList), inputOf(protocol.OpTurnFind),
	inputOf(protocol.OpTurnStop), inputOf(protocol.OpTurnInterrupt), inputOf(protocol.OpConversationRead),
	inputOf(protocol.OpBlobPut), inputOf(protocol.OpBlobGet), inputOf(protocol.OpBackendList), inputOf(protocol.OpBackendProbe),
	inputOf(protocol.OpTurnRetry), inputOf(protocol.OpScheduleCreate), inputOf(protocol.OpScheduleList), inputOf(protocol.OpScheduleRemove),
	inputOf(protocol.OpSessionFork), inputOf(protocol.OpBackendConversations),
	inputOf(protocol.OpTurnChanges), inputOf(protocol.OpTurnUndo), inputOf(protocol.OpTurnRedo),
}

// FuzzRequest checks that an accepted input is in its final form: sent again,
// under any epoch, it is accepted and recognised as a retry.
func FuzzRequest(f *testing.F) {
	for _, op := range protocol.Operations() {
		at := slices.IndexFunc(fuzzedInputs, func(in fuzzedInput) bool { return in.Name == op.Name })
		if at < 0 {
			f.Fatalf("add %s to fuzzedInputs", op.Name)
		}
		for _, optional := range []bool{false, true} {
			input := reflect.New(op.Input)
			fillInput(input.Elem(), "", optional)
			if mutation, ok := input.Interface().(protocol.Mutator); ok {
				*mutation.Epoch() = "epoch"
			}
			raw, _ := packInput(input.Interface())
			text, _ := json.Marshal(input.Interface())
			f.Add(uint8(at), []byte(raw))
			f.Add(uint8(at), text)
		}
	}

	f.Fuzz(func(t *testing.T, which uint8, data []byte) {
		op := fuzzedInputs[int(which)%len(fuzzedInputs)]
		if json.Valid(data) { // as JSON, a string can grow without its length being mended
			data, _ = packInput(json.RawMessage(data))
		}
		input, err := op.decode(data)
		if err != nil {
			wantRefusal(t, err, protocol.ErrInvalidRequest, protocol.ErrLimitExceeded)
			return
		}
		if id := op.ID(input); id != nil && (len(*id) > protocol.MaxIDLength || strings.ContainsAny(*id, "/? \x00\n")) {
			t.Fatalf("%s accepts the id %q", op.Name, *id)
		}
		fingerprint := protocol.Fingerprint(input)
		if mutation, ok := input.(protocol.Mutator); ok {
			if op.NeedsEpoch && *mutation.Epoch() == "" {
				t.Fatalf("%s is accepted without an epoch", op.Name)
			}
			*mutation.Epoch() += "-next"
		}
		raw, err := packInput(input)
		if err != nil {
			t.Fatal(err)
		}
		retry, err := op.decode(raw)
		if err != nil || protocol.Fingerprint(retry) != fingerprint {
			t.Fatalf("the retry of %s %+v is %+v: %v", op.Name, input, retry, err)
		}
	})
}

// fillInput makes a plausible input from its type's tags.
func fillInput(v reflect.Value, rule string, optional bool) {
	switch v.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			if field := v.Type().Field(i); field.IsExported() && (optional || !strings.Contains(field.Tag.Get("json"), "omitzero")) {
				fillInput(v.Field(i), field.Tag.Get("is"), optional)
			}
		}
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fillInput(v.Elem(), rule, optional)
	case reflect.Slice:
		if v.Type() == reflect.TypeFor[json.RawMessage]() {
			v.SetBytes([]byte(`{"a":[1,"b"]}`))
			return
		}
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fillInput(v.Index(0), rule, optional)
	case reflect.Map:
		item := reflect.New(v.Type().Elem()).Elem()
		fillInput(item, "", optional)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(reflect.ValueOf("A"), item)
	case reflect.Int, reflect.Int64:
		v.SetInt(5)
	case reflect.String:
		switch values := v.MethodByName("Values"); {
		case values.IsValid():
			v.Set(values.Call(nil)[0].Index(0))
		case rule == "uuid":
			v.SetString("0A1B2C3D-0000-4000-8000-00000000000f")
		case rule == "absolute":
			v.SetString("/a/b")
		default:
			v.SetString("word")
		}
	}
}

// packInput returns a value as the msgpack that a request would carry.
func packInput(value any) (protocol.Raw, error) {
	body, err := protocol.AppendFrame(nil, &protocol.Request{RequestID: 0, Input: value})
	_, raw, _ := bytes.Cut(body, []byte("\xa5input"))
	return raw, err
}

// FuzzTranscode holds the way from JSON to msgpack and back to encoding/json.
func FuzzTranscode(f *testing.F) {
	for _, text := range []string{
		` {"a" : [1, -0, 2.5e-3, 9007199254740993, 18446744073709551616], "" : {}} `,
		`"😀 \ud83d\ude00 \ud83d \ude00\ud83d\u0041 \u0000\/\b\f\n\r\t\\\" and more than thirty-two bytes"`,
		`[true,false,null,[[]],1e999]`, `[1,]`, `{"a":1,"a":2}`, "\"\xff\"", "\x92\xca\x7f\xc0\x00\x00\x81\xa1\xff\xcf\xff\xff\xff\xff\xff\xff\xff\xff",
	} {
		f.Add([]byte(text))
	}

	f.Fuzz(func(t *testing.T, data []byte) {
		var back json.RawMessage
		if protocol.Raw(data).Decode(&back) == nil && (!json.Valid(back) || !utf8.Valid(back)) {
			t.Fatalf("as msgpack it becomes %q", back)
		}
		packed, err := packInput(json.RawMessage(data))
		if err != nil || len(data) == 0 {
			if json.Valid(data) {
				t.Fatalf("valid JSON is refused: %v", err)
			}
			return
		}
		if err := packed.Decode(&back); err != nil || !json.Valid(back) || !utf8.Valid(back) {
			t.Fatalf("it comes back as %q: %v", back, err)
		}
		// encoding/json refuses numbers past float64, and replaces bad UTF-8 byte by byte.
		var want, got any
		if json.Unmarshal(data, &want) != nil || !utf8.Valid(data) {
			return
		}
		if err := json.Unmarshal(back, &got); err != nil || !reflect.DeepEqual(want, got) {
			t.Fatalf("it comes back as %s: %v", back, err)
		}
	})
}
