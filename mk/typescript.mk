# The TypeScript client and what is generated for it. Needs Node 20 and npm.
TS := clients/typescript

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
	cd $(TS) && npm run --silent lint && npm test --silent

# Electron's own binary is not needed: the page runs in Chromium.
test-example: build-ts examples/electron/node_modules/.package-lock.json
	@[ -n "$$CHROMIUM" ] || command -v chromium >/dev/null || [ "$$(id -u)" != 0 ] || { apt-get update -q && apt-get install -qy chromium; }
	cd examples/electron && npm run --silent check && npm test --silent
