package rootauth

import "testing"

func TestSharedFileSystems(t *testing.T) {
	for magic, want := range map[uint32]string{0x6969: "NFS", 0xff534d42: "SMB", 0xef53: "", 0x01021994: "", 0x794c7630: ""} {
		if got := sharedKind(magic); got != want {
			t.Errorf("%#x: got %q, want %q", magic, got, want)
		}
	}
	const mounts = "36 35 0:50 / /mnt/a\\040b rw shared:1 - fuse.sshfs u@box:/ rw\n" +
		"37 35 0:5 / /home/u rw - fuse.gocryptfs /home/.u rw\n"
	for device, want := range map[string]string{"0:50": "sshfs", "0:5": "", "8:1": ""} {
		if got := sharedFUSEKind(mounts, device); got != want {
			t.Errorf("%s: got %q, want %q", device, got, want)
		}
	}
}
