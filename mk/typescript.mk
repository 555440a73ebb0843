# The TypeScript client and what is generated for it. Needs Node 20 and npm.
TS := clients/typescript

# As root, installs the packages $(2) if the program $(1) is missing. Otherwise the tests say what to install.
apt-install = command -v $(1) >/dev/null || [ "$$(id -u)" != 0 ] || \
	{ apt-get update -q && DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends $(2); }

.PHONY: generate check-generated build-ts test-ts test-example

generate:
	go run ./internal/tools/gentypes

check-generated:
	go run ./internal/tools/gentypes -check

%/node_modules/.package-lock.json: %/package-lock.json
	cd $* && npm ci --ignore-scripts
	@touch $@

build-ts: $(TS)/node_modules/.package-lock.json
	cd $(TS) && npm run --silent build

test-ts: check-generated build-ts
	@$(call apt-install,/usr/sbin/sshd,openssh-server openssh-client)
	@[ ! -w /run ] || mkdir -p /run/sshd
	cd $(TS) && npm run --silent lint && npm test --silent
	go test -count=1 -run Pages ./test/manual -node

# Lints, type-checks and tests the app. Electron's own binary is not needed: the page runs in Chromium.
test-example: build-ts examples/electron/node_modules/.package-lock.json
	@[ -n "$$CHROMIUM" ] || $(call apt-install,chromium,chromium)
	cd examples/electron && npm run --silent check && npm test --silent
