package protocol

import (
	"crypto/sha256"
	"encoding/hex"
	"reflect"
)

// Fingerprint digests what a decoded input means: neither the order of its
// fields, absent ones, secrets nor its epoch make a difference. Ledgers store
// it, so it must never change for an input that an earlier version accepted.
func Fingerprint(input any) string {
	sum := sha256.Sum256(meaning(input))
	return hex.EncodeToString(sum[:16])
}

// meaning spells an input as JSON with sorted keys.
func meaning(input any) []byte {
	w := jsonWriter{buf: make([]byte, 0, 256), meaningOnly: true}
	w.value(reflect.ValueOf(input))
	return w.buf
}
