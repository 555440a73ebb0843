# The clients through a real ssh and sshd, on loopback.
.PHONY: test-ssh

test-ssh:
	@if [ "$$(id -u)" = 0 ] && [ "$$(uname)" = Linux ]; then \
		{ [ -x /usr/sbin/sshd ] && command -v ssh >/dev/null; } || \
			{ apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends openssh-server openssh-client; } && \
		mkdir -p /run/sshd; \
	fi
	go test $(RACE) -count=1 -tags ssh ./test/ssh
