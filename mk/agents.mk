# Real coding agents, driven through the host with a mock model and no network. Needs Linux, and Node 22 with npm or else micromamba.
AGENT_PACKAGES := @agentclientprotocol/claude-agent-acp@0.101.0 @agentclientprotocol/codex-acp@2.13.0 @openai/codex@0.172.0 \
	@google/gemini-cli@0.72.0 opencode-ai@1.18.33 @qwen-code/qwen-code@0.24.4
AGENTS := .tools/agents-$(firstword $(shell echo $(AGENT_PACKAGES) | cksum))

# The version that the agents declare. A machine with an older one gets this in .tools.
AGENTS_NODE_VERSION := 22
AGENTS_NODE := .tools/node-$(AGENTS_NODE_VERSION)
AGENTS_PATH := PATH="$(abspath $(AGENTS_NODE))/bin:$$PATH"
AGENTS_NODE_FITS := $(AGENTS_PATH) node -e 'process.exit(parseInt(process.versions.node) >= $(AGENTS_NODE_VERSION) ? 0 : 1)' 2>/dev/null

.PHONY: test-agents agents-node

# RUN picks tests, as in `make test-agents RUN=Conversation/qwen`. The listing fetches
# the host's modules, which the tests can't once they have left the network.
test-agents: $(AGENTS)/bin agents-node
	go list -deps ./cmd/runtime-host >/dev/null
	$(AGENTS_PATH) REAL_AGENTS=$(abspath $<) go test -tags realagents -count=1 -timeout 30m -v -run '$(RUN)' ./test/agents

agents-node:
	@$(AGENTS_NODE_FITS) || if command -v micromamba >/dev/null; then \
		rm -rf $(AGENTS_NODE) && \
		micromamba create --yes --quiet --prefix $(abspath $(AGENTS_NODE)) --override-channels --channel conda-forge nodejs=$(AGENTS_NODE_VERSION); \
	else \
		echo "The agents need Node $(AGENTS_NODE_VERSION) or later. Put it on PATH, or install micromamba, which then fetches it into .tools." >&2; exit 1; \
	fi

# No install script runs, so the link that opencode's would make is made here.
# Its baseline build is the one that needs no AVX2.
$(AGENTS)/bin: | agents-node
	$(AGENTS_PATH) npm install --prefix $(AGENTS) --ignore-scripts --no-package-lock --no-audit --no-fund --loglevel error $(AGENT_PACKAGES)
	rm -rf $@.new && mkdir $@.new && cd $@.new && \
	case $$(uname -m) in x86_64) build=x64; grep -q avx2 /proc/cpuinfo || build=x64-baseline;; *) build=arm64;; esac && \
	ln -s ../node_modules/opencode-linux-$$build/bin/opencode $(addprefix ../node_modules/.bin/,claude-agent-acp codex-acp gemini qwen) . && \
	ls -L * >/dev/null
	mv $@.new $@
