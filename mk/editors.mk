# `runtime-host acp`, driven by acpx and the official TypeScript SDK, with the scripted agent behind it. Needs Node 22 with npm, or else micromamba.
# `make test-agents RUN=Editors` has real agents behind it.
EDITORS_MODULES := test/editors/node_modules/.package-lock.json

.PHONY: test-editors

test-editors: build $(EDITORS_MODULES) agents-node
	go build -o .tools/scripted-agent ./internal/testkit/acptest/scripted-agent
	cd test/editors && export $(AGENTS_PATH) SCRIPTED_AGENT=$(abspath .tools/scripted-agent) RUNTIME_HOST_BIN="$${RUNTIME_HOST_BIN:-$(abspath bin/runtime-host)}" && \
		npm test --silent

test-agents: $(EDITORS_MODULES)

# Not `npm ci`, which from npm 11 refuses a lock file that lacks other platforms' optional packages.
$(EDITORS_MODULES): test/editors/package-lock.json | agents-node
	cd test/editors && $(AGENTS_PATH) npm install --no-save --ignore-scripts --no-audit --no-fund
	@touch $@
