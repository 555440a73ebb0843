package protocol

import (
	"reflect"

	"github.com/runtimehost/runtime-host/protocol/internal/codec"
)

// wire is the codec of frames and ledgers. It is set by init because its functions use it.
var wire codec.Codec

func init() {
	wire = codec.Codec{
		Raw: reflect.TypeFor[Raw](),
		Unions: []codec.Union{
			{Type: reflect.TypeFor[Event](), JSON: eventJSON, Decode: decodeEvent},
			{Type: reflect.TypeFor[Item](), JSON: itemJSON, Decode: decodeItem},
		},
		CheckString: checkString,
		CheckObject: checkObject,
	}
}

// The limits in limits.go are written out for the generated clients; this fails to compile if the codec's differ.
var _ = [1]struct{}{}[(MaxNesting^codec.MaxNesting)|(MaxInputValues^codec.MaxValues)]

// Raw is one msgpack value that has not been decoded.
type Raw []byte

// Decode fills the value that target points to, ignoring unknown fields.
// A *json.RawMessage receives the whole value as JSON.
func (r Raw) Decode(target any) error {
	if err := wire.Decode(r, target); err != nil {
		return err
	}
	return nil
}

func (r Raw) isRequestID() bool {
	if codec.IsString(r) {
		return len(r) <= 1024+5
	}
	var number int64
	return r.Decode(&number) == nil
}
