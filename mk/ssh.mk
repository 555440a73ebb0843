# The clients through a real ssh and sshd, on loopback.
.PHONY: test-ssh

test-ssh:
	@if [ "$$(id -u)" = 0 ] && [ "$$(uname)" = Linux ]; then \
		{ [ -x /usr/sbin/sshd ] && command -v ssh >/dev/null; } || \
			{ apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends openssh-server openssh-client; } && \
		mkdir -p /run/sshd; \
	fi
	$(if $(RACE),$(call race-test,-tags ssh ./test/ssh),go test -count=1 -tags ssh ./test/ssh)
