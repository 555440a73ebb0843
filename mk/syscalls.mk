# The order of the binary's writes, syncs and answers, as strace sees it. Needs Linux.
.PHONY: test-syscalls

test-syscalls:
	@$(call apt-install,strace,strace)
	go test -count=1 -tags syscalls ./test/syscalls
