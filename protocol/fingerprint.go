package protocol

import (
	"crypto/sha256"
	"encoding/hex"
)

// Fingerprint digests what a decoded input means: neither the order of its
// fields, absent ones, secrets nor its epoch make a difference. Ledgers store
// it, so it must never change for an input that an earlier version accepted.
func Fingerprint(input any) string {
	sum := sha256.Sum256(wire.Meaning(input))
	return hex.EncodeToString(sum[:16])
}
