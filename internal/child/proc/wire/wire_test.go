package wire

import (
	"encoding/hex"
	"fmt"
	"strings"
	"testing"
)

// The bytes are those of docs/reference/keeper.md. A keeper of this release will meet hosts of later ones, so they must never change.
func TestTheFormatIsFixed(t *testing.T) {
	var keys Keys
	keys.Add(0x0102)
	for want, got := range map[string][]byte{
		"0c000000 03 01 0201000000000000 6869": Append(nil, Input, []byte("hi"), 0x0102),
		"0a000000 81 00 0201000000000000":      keys.AfterState(),
		"42000000 80 08 0100000000000000 0200000000000000 0300000000000000 0400000000000000 0500000000000000 0600000000000000 0700000000000000 0800000000000000": State{
			Version: Version, Phase: Gone, KeeperPid: 3, ChildPid: 4, Until: 5, EndedAt: 6, Status: 7, Lost: 8,
		}.Bytes(),
		"01 02 03 04 05 06 07 08 09 0a 0b 0c 0d 40 41 42 43 44 45 46": fmt.Appendf(nil, "%s", []Kind{
			Adopt, Expire, Input, CloseInput, End, Deadline, Recorded, Lock, Await, Resize, Look, Watch, Mark, Hello, Wrote, Taken, Exited, Awaiting, Screen, Live,
		}),
	} {
		if hex.EncodeToString(got) != strings.ReplaceAll(want, " ", "") {
			t.Errorf("got %x, want %s", got, want)
		}
	}
}

func TestAFrameOfALaterReleaseIsRead(t *testing.T) {
	frame := Append(nil, 200, []byte("data"), 1, -2, 3)
	for cut := range frame {
		if _, size := Parse(frame[:cut]); size != 0 {
			t.Errorf("%d bytes gave the size %d", cut, size)
		}
	}
	f, size := Parse(append(frame, 9))
	if size != len(frame) || f.Kind != 200 || f.Number(1) != -2 || f.Number(3) != 0 || string(f.Data) != "data" {
		t.Errorf("got %+v of %d bytes", f, size)
	}
	if _, size := Parse([]byte("HTTP/1.1 200")); size != -1 {
		t.Errorf("another protocol gave the size %d", size)
	}
}

func TestAFloodOfKeysLeavesTheOddOnes(t *testing.T) {
	var keys Keys
	const last = 100_000
	for key := uint64(1); key <= last; key += 1 + (key+1)%2 {
		if !keys.Add(key) {
			t.Fatalf("%d was not new", key)
		}
	}
	keys = ParseKeys(keys.Bytes())
	if keys.Add(1) || keys.Add(last-2*(keptEvenKeys-1)) || !keys.Add(2) || !keys.Add(0) || !keys.Add(0) {
		t.Error("the wrong keys were kept")
	}
}
