# `runtime-host mcp`, driven by the official TypeScript client. Needs Node 20 and npm.
.PHONY: test-mcp

test-mcp: build test/mcp/node_modules/.package-lock.json
	cd test/mcp && RUNTIME_HOST_BIN="$${RUNTIME_HOST_BIN:-$(abspath bin/runtime-host)}" npm test --silent
